#pragma once

#include "conformance/campaign/summary.h"

namespace coopref {

/// One page with no script and no link to anything outside it. A command to replay a finding names
/// its file in the first of `folders` that has it, or else beside its campaign's state.
std::string html_report(const std::vector<Summary>& campaigns,
                        const std::vector<std::filesystem::path>& folders = {});

}  // namespace coopref
