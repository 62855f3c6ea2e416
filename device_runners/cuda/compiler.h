// NVRTC, which needs no GPU.
#pragma once

#include <cstdint>
#include <string>

namespace coopref {

struct NvrtcVersion {
  int major = 0, minor = 0;
};
NvrtcVersion nvrtc_version();

/// Whether it compiles for this compute capability, as in 90.
bool nvrtc_knows(std::uint32_t architecture);

/// Unlike PTX, a cubin loads on any driver of NVRTC's major version or later.
enum class CudaOutput : std::uint8_t { cubin, ptx };
std::string compile_cuda(const std::string& source, std::uint32_t architecture,
                         CudaOutput output = CudaOutput::cubin);

}  // namespace coopref
