// NVRTC, which needs no GPU.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace coopref {

struct NvrtcVersion {
  int major = 0, minor = 0;
};
NvrtcVersion nvrtc_version();

/// Whether it compiles for this compute capability, as in 90.
bool nvrtc_knows(std::uint32_t architecture);

/// NVRTC's library, and the text of <mma.h> if that is found.
std::vector<std::string> compiler_files();

/// NVRTC's option for this level of optimisation in ptxas, or nothing.
std::string ptxas_option(std::optional<std::uint32_t> level);

/// Unlike PTX, a cubin loads on any driver of NVRTC's major version or later.
enum class CudaOutput : std::uint8_t { cubin, ptx };
/// Throws Unsupported if the source includes a header, and the toolkit's headers are not found.
std::string compile_cuda(const std::string& source, std::uint32_t architecture,
                         CudaOutput output = CudaOutput::cubin,
                         std::optional<std::uint32_t> ptxas_level = {});

}  // namespace coopref
