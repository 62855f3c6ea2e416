#pragma once

#include "device_runners/runner.h"
#include "emulator/program/walk.h"

namespace coopref {

/// Whether the shader declares a buffer that is used in this way as coherent. Barriers order only
/// the accesses to such a buffer, a second write among them.
bool is_coherent(const Program& program, ArrayUse use);

/// A GLSL compute shader that leaves the compiler no freedom that the emulator does not model.
Kernel lower_to_glsl(const Case& test, const DeviceInfo& device);

}  // namespace coopref
