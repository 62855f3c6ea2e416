#pragma once

#include "device_runners/runner.h"

namespace coopref {

/// A GLSL compute shader that leaves the compiler no freedom that the emulator does not model.
Kernel lower_to_glsl(const Case& test, const DeviceInfo& device);

}  // namespace coopref
