#pragma once

#include "device_runners/runner.h"

namespace coopref {

/// Sends each kernel through Slang and spirv-opt, as its toolchain says, and then to `device`. With
/// `leaves_passes`, the device's outside compiler runs the passes.
std::unique_ptr<Runner> behind_toolchain(std::unique_ptr<Runner> device, bool leaves_passes);

}  // namespace coopref
