// The values of flags, from and to their text.
#pragma once

#include "device_runners/device.h"

namespace coopref::cli {

/// Gives the case the language that --source names, and returns the API whose kernels are in it.
Api choose_source(const std::string& language, Case& test);
Language parse_language(const std::string& text);

/// A time such as "90", "90s", "15m", "8h" or "7d", given to `flag`.
Device::Seconds parse_duration(const std::string& text, std::string_view flag);

}  // namespace coopref::cli
