// What findings and suppressions call a PTX kernel.
#pragma once

#include <string>

namespace coopref::ptx {

/// The name as it was written, without parameters. Template arguments go too: CUTLASS's fill pages.
std::string plain_name(const std::string& symbol);

}  // namespace coopref::ptx
