#pragma once

#include "device_runners/runner.h"

namespace coopref {

/// Whether the shader declares the array as a coherent buffer. Barriers order only the accesses to
/// such a buffer, a second write among them.
bool is_coherent(const Program& program, ArrayId array);

/// A GLSL compute shader that leaves the compiler no freedom that the emulator does not model.
Kernel lower_to_glsl(const Case& test, const DeviceInfo& device);

}  // namespace coopref
