// The values of flags, from and to their text.
#pragma once

#include "device_runners/device.h"

namespace coopref::cli {

/// The API whose kernels are in the language that --source names.
Api parse_source(const std::string& language);

/// A time such as "90", "90s", "15m", "8h" or "7d", given to `flag`.
Device::Seconds parse_duration(const std::string& text, std::string_view flag);

}  // namespace coopref::cli
