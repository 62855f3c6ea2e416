// The PTX executor as a device, behind the CUDA back end and NVRTC.
#pragma once

#include "device_runners/runner.h"

namespace coopref {

/// `compiler` is empty, or a shell command that turns {cuda} or {ptx} into the PTX file {out}.
std::unique_ptr<Runner> open_ptx(const std::string& profile, const std::string& compiler);

}  // namespace coopref
