#include "device_runners/runner.h"

#include <charconv>

#include "device_runners/cuda/back_end.h"
#include "device_runners/cuda/runner.h"
#include "device_runners/emulator_runner.h"
#include "device_runners/ptx_runner.h"
#include "device_runners/slang/back_end.h"
#include "device_runners/spirv_runner.h"
#include "device_runners/toolchain_runner.h"
#include "device_runners/vulkan/back_end.h"
#include "device_runners/vulkan/runner.h"
#include "emulator/support/normalized_name.h"

namespace coopref {

DeviceId parse_device_id(std::string_view text) {
  const std::string_view name = text.substr(0, text.find(':'));
  const char* end = text.data() + text.size();
  for (const Api api : all_of<Api>()) {
    if (normalized_name(name) != name_of(api)) continue;
    DeviceId id{api};
    if (name == text) return id;
    const auto number = std::from_chars(text.data() + name.size() + 1, end, id.index);
    if ((api == Api::vulkan || api == Api::cuda) && number.ec == std::errc{} && number.ptr == end)
      return id;
  }
  throw InvalidInput(
      fmt::format("device {:?} is not emulator, spirv, ptx, vulkan[:N] or cuda[:N]", text));
}

std::string format_as(const DeviceId& id) {
  const bool numbered = id.api == Api::vulkan || id.api == Api::cuda;
  return !numbered ? std::string(name_of(id.api)) : fmt::format("{}:{}", id.api, id.index);
}

namespace {

std::unique_ptr<Runner> open_device(const RunnerOptions& options) {
  if (options.device.api == Api::vulkan)
    return open_vulkan(options.device.index, options.validate, options.robust);
  if (options.device.api == Api::cuda) return open_cuda(options.device.index);
  if (options.device.api == Api::spirv) return open_spirv(options.profile, options.compiler);
  return open_ptx(options.profile, options.compiler);
}

}  // namespace

std::unique_ptr<Runner> open_runner(const RunnerOptions& options) {
  if (options.device.api == Api::emulator) return open_emulator(options.profile);
  return behind_toolchain(open_device(options),
                          options.compiler.find("{passes}") != std::string::npos);
}

Kernel lower(const Case& test, const DeviceInfo& device) {
  if (device.id.api == Api::emulator) return lower_to_emulator(test);
  Kernel kernel = test.program.toolchain.language == Language::slang ? lower_to_slang(test, device)
                  : takes_cuda(device.id.api)                        ? lower_to_cuda(test, device)
                                                                     : lower_to_glsl(test, device);
  kernel.toolchain = test.program.toolchain;
  return kernel;
}

}  // namespace coopref
