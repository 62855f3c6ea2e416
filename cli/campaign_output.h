// What `fuzz` and `merge` print of a campaign.
#pragma once

#include "cli/command.h"
#include "conformance/campaign/summary.h"

namespace coopref::cli {

struct SummaryStyle {
  bool json = false, coverage = false;
  std::string replay_flags;  // end each command that replays a finding
};

std::string replay_command(const std::filesystem::path& path, const DeviceId& device,
                           const SummaryStyle& style);

void print_summaries(const std::vector<Summary>& campaigns, const SummaryStyle& style);

/// A difference if some group fails the run. Throws if coopref itself was at fault.
ExitCode exit_code(const std::vector<Summary>& campaigns, bool strict);

}  // namespace coopref::cli
