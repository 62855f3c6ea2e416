// What the findings of a command, or of one process, come to.
#pragma once

#include <optional>
#include <span>

#include "drivers/common/finding.h"

namespace coopref::drivers {

/// 3 for a breach, or else 4 for something unsupported, if there is either.
std::optional<int> exit_code_for(std::span<const Finding> findings, bool strict);

/// The counts, and the lines that would suppress the findings.
std::string summarize(std::span<const Finding> findings, std::uint64_t dispatches);

}  // namespace coopref::drivers
