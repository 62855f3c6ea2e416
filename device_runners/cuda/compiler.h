// NVRTC, which needs no GPU.
#pragma once

#include <cstdint>
#include <string>

namespace coopref {

struct NvrtcVersion {
  int major = 0, minor = 0;
};
NvrtcVersion nvrtc_version();

/// CUDA C++ to a cubin.
std::string compile_cuda(const std::string& source, std::uint32_t architecture);

}  // namespace coopref
