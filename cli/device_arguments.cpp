#include "cli/device_arguments.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>

namespace coopref::cli {

void DeviceArguments::declare(Command& command) {
  command.option(
      "--profile", profile,
      "The profile to judge by, and that the emulator acts as; `none` for portable cases "
      "alone. By default the one that names the device");
  command.option("--timeout", timeout, "The limit for compiling a case, and for running it");
  command.option("--compiler", compiler,
                 "For --device spirv: a shell command that turns {spirv} or {glsl} into {out}");
  command.flag("--validate", validate, "Turn on Vulkan's validation layer");
}

TargetOptions DeviceArguments::for_device(const std::string& device) const {
  const DeviceId id = parse_device_id(device);
  TargetOptions options{{std::filesystem::read_symlink("/proc/self/exe"), "worker", format_as(id)},
                        profile,
                        parse_duration(timeout, "--timeout")};
  if (options.timeout.count() == 0) throw InvalidInput("--timeout must be above 0");
  if (validate) options.worker.emplace_back("--validate");
  if (compiler && id.api != Api::spirv) throw InvalidInput("--compiler is for --device spirv");
  if (compiler) options.worker.push_back("--compiler=" + *compiler);
  if (id.api == Api::emulator || id.api == Api::spirv) {
    options.profile = profile.value_or("exact");
    if (profile != "none") options.worker.push_back("--profile=" + *options.profile);
  }
  return options;
}

Profile DeviceArguments::profile_for(const CaseFile& file) const {
  const bool has_own = file.result && !file.result->profile.empty();
  return load_profile(profile.value_or(has_own ? file.result->profile : "exact"));
}

std::string DeviceArguments::as_flags() const {
  std::string flags;
  if (profile) flags += " --profile " + shell_word(*profile);
  if (compiler) flags += " --compiler " + shell_word(*compiler);
  if (validate) flags += " --validate";
  if (timeout != DeviceArguments().timeout) flags += " --timeout " + timeout;
  return flags;
}

void WorkArguments::declare(Command& command) {
  command.option("--jobs", jobs, "Cases in flight at once");
  command.option("--shard", shard, "I/N: do the Ith of N parts. 0/N is the same as N/N");
}

std::uint32_t WorkArguments::checked_jobs() const {
  constexpr std::uint32_t most = 1024;
  if (jobs == 0 || jobs > most)
    throw InvalidInput(fmt::format("--jobs must be from 1 to {}", most));
  return jobs;
}

Shard WorkArguments::checked_shard() const {
  std::uint32_t number = 0, count = 0;
  const char* end = shard.data() + shard.size();
  const auto [slash, error] = std::from_chars(shard.data(), end, number);
  if (error != std::errc{} || *slash != '/' || std::from_chars(slash + 1, end, count).ptr != end ||
      count == 0 || number > count)
    throw InvalidInput(fmt::format("--shard: {:?} is not I/N with I at most N, as in 3/64", shard));
  return {(std::uint64_t{number} + count - 1) % count, count};
}

void require_folder(const std::filesystem::path& folder, std::string_view flag) {
  std::filesystem::path existing = folder;
  while (!existing.empty() && !std::filesystem::exists(existing)) existing = existing.parent_path();
  if (folder.empty() || (!existing.empty() && !std::filesystem::is_directory(existing)))
    throw InvalidInput(fmt::format("{}: {:?} is not a folder", flag, existing.string()));
}

Api parse_source(const std::string& language) {
  if (language == "glsl") return Api::vulkan;
  if (language == "cuda") return Api::cuda;
  throw InvalidInput(fmt::format("--source: {:?} is not glsl or cuda", language));
}

Device::Seconds parse_duration(const std::string& text, std::string_view flag) {
  static const std::map<std::string_view, double> units = {
      {"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
  constexpr double most = 1e9;
  double count = -1;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  const auto unit = units.find(end);
  const bool in_range = count >= 0 && count <= most;  // and so no NaN
  if (unit == units.end() || !in_range) {
    throw InvalidInput(
        fmt::format("{}: {:?} is not a time such as 90s, 15m, 8h or 7d", flag, text));
  }
  return Device::Seconds(count * unit->second);
}

std::string shell_word(const std::string& text) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) ||
           std::string_view("_-./:=,").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_safe)) return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

}  // namespace coopref::cli
