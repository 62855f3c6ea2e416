#pragma once

#include "conformance/report/difference.h"

namespace coopref {

/// HTML figures of the expected values, the actual ones, and where they differ.
std::string heat_maps(const Difference& difference);

}  // namespace coopref
