#pragma once

#include "device_runners/runner.h"

namespace coopref {

/// One CUDA C++ kernel that needs no header. What CUDA lacks comes from the files in prelude/,
/// which are written from the specifications and share nothing with the emulator.
Kernel lower_to_cuda(const Case& test, const DeviceInfo& device);

}  // namespace coopref
