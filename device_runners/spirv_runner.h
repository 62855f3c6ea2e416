// The executor as a device: it runs what Vulkan would, after a user's compiler has had it.
#pragma once

#include "device_runners/runner.h"

namespace coopref {

/// `compiler` is empty, or a shell command that reads {spirv} or {glsl} and writes SPIR-V to {out}.
std::unique_ptr<Runner> open_spirv(const std::string& profile, const std::string& compiler);

}  // namespace coopref
