#pragma once

#include "device_runners/runner.h"

namespace coopref {

std::unique_ptr<Runner> open_cuda(std::uint32_t index);

/// CUDA C++ to a cubin, by NVRTC. It needs no GPU.
std::string compile_cuda(const std::string& source, std::uint32_t architecture);

}  // namespace coopref
