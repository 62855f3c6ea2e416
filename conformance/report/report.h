#pragma once

#include "conformance/campaign/summary.h"

namespace coopref {

/// One page with no script and no link to anything outside it.
std::string html_report(const std::vector<Summary>& campaigns);

}  // namespace coopref
