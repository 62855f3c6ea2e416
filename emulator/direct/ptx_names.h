// What findings and suppressions call a PTX kernel, and a place in it.
#pragma once

#include "emulator/ptx/kernel.h"

namespace coopref::ptx {

/// The name as it was written, without parameters. Template arguments go too: CUTLASS's fill pages.
std::string plain_name(const std::string& symbol);

/// FILE:LINE of the source, or else ptx:LINE.
std::string place_name(const Place& place);

}  // namespace coopref::ptx
