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

/// CUDA C++ to a cubin. Unlike PTX, that loads on any driver of NVRTC's major version or later.
std::string compile_cuda(const std::string& source, std::uint32_t architecture);

}  // namespace coopref
