#pragma once

#include "device_runners/runner.h"

namespace coopref {

/// The part of a device's list that Slang can use.
Capabilities listed_for_slang(Capabilities listed, Api api);

/// A kernel in Slang, over its CoopMat. Throws Unsupported for a case that Slang cannot spell for
/// this device's API.
Kernel lower_to_slang(const Case& test, const DeviceInfo& device);

}  // namespace coopref
