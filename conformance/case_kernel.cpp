// The part of case_file.h that needs the back ends.
#include "conformance/case_file.h"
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

}  // namespace coopref
