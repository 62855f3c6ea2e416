#include "drivers/common/emulation.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <functional>

#include <nlohmann/json.hpp>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "drivers/common/summary.h"
#include "drivers/common/suppressions.h"
#include "emulator/profiles/cuda_json.h"
#include "emulator/profiles/profile.h"
#include "emulator/support/temporary_folder.h"

namespace coopref::drivers {
namespace {

namespace fs = std::filesystem;

bool is_cuda(const Profile& profile) {
  return std::ranges::count(profile.capabilities.forms, "mma", &Form::path) > 0;
}

/// An install keeps the drivers under a prefix of their own, and the build tree beside bin/.
fs::path find_driver(const fs::path& prefix, const fs::path& file) {
  for (const fs::path& own : {prefix / "libexec/coopref", prefix}) {
    if (fs::exists(own / file)) return own / file;
  }
  throw Unsupported(fmt::format("{} is missing: coopref was built without its drivers",
                                (prefix / file).string()));
}

/// Children may change their folder.
void make_absolute(std::string& path) {
  if (!path.empty()) path = fs::absolute(path);
}

std::vector<char*> pointers_to(std::span<const std::string> texts) {
  std::vector<char*> pointers;
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> own_environment_with(const Environment& changes) {
  std::vector<std::string> all;
  for (char** entry = environ; *entry; ++entry) {
    if (!changes.contains({*entry, std::strcspn(*entry, "=")})) all.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) {
    if (!value.empty()) all.push_back(fmt::format("{}={}", name, value));
  }
  return all;
}

/// Gives the command's exit code. It shares the terminal and every open file, and gets the signals
/// that are sent to this process, so that there is a summary after an interrupt too.
int run_command(std::span<const std::string> command, const Environment& environment,
                const std::function<void()>& meanwhile) {
  sigset_t awaited, before;
  sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&awaited, signal);
  std::signal(SIGCHLD, SIG_DFL);  // if it were ignored, there would be no exit code to wait for
  sigprocmask(SIG_BLOCK, &awaited, &before);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &before);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, command[0].c_str(), nullptr, &attributes, pointers_to(command).data(),
                   pointers_to(own_environment_with(environment)).data());
  posix_spawnattr_destroy(&attributes);

  int status = 0;
  while (error == 0 && waitpid(child, &status, WNOHANG) == 0) {
    constexpr timespec pause{.tv_nsec = 20'000'000};
    siginfo_t sent{};
    const int signal = sigtimedwait(&awaited, &sent, &pause);
    // What the terminal sends has reached the child already.
    if (signal > 0 && signal != SIGCHLD && sent.si_code != SI_KERNEL) kill(child, signal);
    meanwhile();
  }
  sigprocmask(SIG_SETMASK, &before, nullptr);
  if (error != 0)
    throw InvalidInput(fmt::format("cannot run {:?}: {}", command[0], std::strerror(error)));
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

Environment environment_for(Settings settings, const fs::path& prefix) {
  const Profile profile = load_profile(settings.profile);
  const Suppressions checked(settings);
  if (std::ranges::count(builtin_profile_names(), settings.profile) == 0 &&
      fs::exists(settings.profile))
    make_absolute(settings.profile);
  make_absolute(settings.suppressions);
  make_absolute(settings.capture);

  Environment variables = settings.to_environment();
  if (is_cuda(profile)) {
    load_cuda_device(settings.profile);  // refuses a profile that describes none
    const std::string folder = find_driver(prefix, "lib/coopref/cuda");
    const char* others = std::getenv("LD_LIBRARY_PATH");
    variables.insert({{"LD_LIBRARY_PATH", others && *others ? folder + ':' + others : folder},
                      {"TRITON_LIBCUDA_PATH", folder},
                      {"VK_LOADER_DRIVERS_DISABLE", "*"}});
  } else {
    const std::string manifest = find_driver(prefix, "share/vulkan/icd.d/coopref_icd.json");
    variables.insert({{"VK_DRIVER_FILES", manifest},
                      {"VK_ICD_FILENAMES", manifest},  // for older loaders, and for ncnn's own
                      {"VK_LOADER_DRIVERS_SELECT", "coopref*"},  // the user's own would hide it
                      {"GGML_VK_DEBUG_MARKERS", "1"},  // or ggml does not name its pipelines
                      {"CUDA_VISIBLE_DEVICES", "-1"}});
  }
  return variables;
}

Emulation::Emulation(Settings settings, const fs::path& prefix,
                     std::span<const std::string> command)
    : profile(settings.profile) {
  const TemporaryFolder folder;
  settings.journal = fs::absolute(folder.file("journal"));
  JournalReader journal(settings.journal);
  const auto print_news = [&] {
    journal.catch_up();
    while (findings.size() < journal.findings.size())
      fmt::print(stderr, "{}", findings.emplace_back(journal.findings[findings.size()]));
  };
  command_code = run_command(command, environment_for(settings, prefix), print_news);
  print_news();
  dispatches = journal.dispatches;

  fmt::print(stderr, "{}", summarize(findings, dispatches));
  exit_code = exit_code_for(findings, settings.strict).value_or(command_code);
  if (dispatches > 0 || Suppressions(settings).cover(name_of(HostRule::no_dispatch), "")) return;
  // A program of the other API finds no device, and cannot say why.
  if (findings.empty()) {
    fmt::print(stderr, "coopref: the profile {} offers only {}\n", profile,
               is_cuda(load_profile(profile))
                   ? "CUDA; a Vulkan program needs one such as sm90-vulkan"
                   : "Vulkan; a CUDA program needs sm80, sm89 or sm90");
  }
  if (exit_code == 0) {
    fmt::print(stderr,
               "coopref: no-dispatch: the command ran no kernel. Most programs fall back to the "
               "CPU without a word; if that is right here, give --allow no-dispatch\n");
    exit_code = 4;
  }
}

Json Emulation::to_json() const {
  Json all = Json::array();
  for (const Finding& finding : findings) {
    all.push_back(drivers::to_json(finding));
    if (can_be_suppressed(finding.severity))
      all.back()["suppression"] = Suppressions::line_for(finding);
  }
  return {{"profile", profile},
          {"exit_code", exit_code},
          {"command_exit_code", command_code},
          {"dispatches", dispatches},
          {"findings", all}};
}

}  // namespace coopref::drivers
