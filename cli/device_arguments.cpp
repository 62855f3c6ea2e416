#include "cli/device_arguments.h"

#include "coopref/device.h"

namespace coopref::cli {

void DeviceArguments::declare(Command& command) {
  command.option(
      "--profile", profile,
      "The profile to judge by, and that the emulator acts as; `none` for portable cases "
      "alone. By default the one that names the device");
  command.option("--compiler", compiler,
                 "A shell command that writes {out}: from {spirv} or {glsl} for --device spirv, "
                 "from {ptx} or {cuda} for --device ptx");
  declare_running(command);
}

void DeviceArguments::declare_running(Command& command) {
  command.option("--timeout", timeout, "The device's limit for compiling, and for running");
  command.flag("--validate", validate, "Turn on Vulkan's validation layer");
}

TargetOptions DeviceArguments::for_device(const std::string& device) const {
  return target_options({.device = device,
                         .profile = profile,
                         .compiler = compiler,
                         .timeout = parse_duration(timeout, "--timeout").count(),
                         .validate = validate,
                         .command = {std::filesystem::read_symlink("/proc/self/exe")}});
}

Profile DeviceArguments::profile_for(const CaseFile& file) const {
  const auto own = file.result && !profile ? profile_of(*file.result) : std::nullopt;
  return own ? *own : load_profile(profile.value_or("exact"));
}

std::vector<std::string> DeviceArguments::as_flags() const {
  std::vector<std::string> words;
  if (profile) words.insert(words.end(), {"--profile", *profile});
  if (compiler) words.insert(words.end(), {"--compiler", *compiler});
  if (validate) words.emplace_back("--validate");
  if (timeout != DeviceArguments().timeout) words.insert(words.end(), {"--timeout", timeout});
  return words;
}

void DeviceArguments::refuse_running_flags() const {
  const auto given = DeviceArguments{std::nullopt, compiler, timeout, validate}.as_flags();
  if (!given.empty()) throw InvalidInput(given.front() + " needs --device");
}

Device open_device(const TargetOptions& options) {
  Device device(options.worker, options.timeout);
  fmt::print(stderr, "{}: {}, {}\n", device.info().id, device.info().name, device.info().driver);
  require_health(device);
  return device;
}

}  // namespace coopref::cli
