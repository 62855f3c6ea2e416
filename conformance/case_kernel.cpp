// The part of case_file.h that needs the runners, which the readers' fuzzers do without.
#include "conformance/case_file.h"
#include "conformance/markup.h"
#include "device_runners/cuda/capabilities.h"

namespace coopref {

Kernel lower(const CaseFile& file, Api api) {
  constexpr std::uint32_t hopper = 90;
  DeviceInfo device{{api}};
  if (file.result && (file.result->api == api || (takes_cuda(file.result->api) && takes_cuda(api))))
    device.dialect = file.result->dialect;
  const std::uint32_t architecture = device.dialect.architecture;
  device.capabilities = cuda_capabilities(architecture != 0 ? architecture : hopper);
  if (takes_cuda(api) && architecture == 0) device.dialect.architecture = hopper;
  return lower(file.test, device);
}

std::string own_source(const CaseFile& file, Api api) {
  const std::string source = lower(file, api).source;
  const bool has_prelude =
      takes_cuda(api) && file.test.program.toolchain.language == Language::glsl;
  return has_prelude ? source.substr(source.rfind("extern \"C\" __global__")) : source;
}

std::string replay_command(const std::filesystem::path& path, const DeviceId& device,
                           const std::vector<std::string>& flags, bool strict) {
  std::string command = fmt::format("coopref run {} --device {}{}", shell_word(path.native()),
                                    device, strict ? " --strict" : "");
  for (const std::string& word : flags) command += " " + shell_word(word);
  return command;
}

}  // namespace coopref
