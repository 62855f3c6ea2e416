// What `fuzz` and `merge` print of a campaign.
#pragma once

#include "conformance/campaign/summary.h"

namespace coopref::cli {

struct SummaryStyle {
  bool json = false, coverage = false;
  std::string replay_flags;  // end each command that replays a finding
};

std::string replay_command(const std::filesystem::path& path, const DeviceId& device,
                           const SummaryStyle& style);

void print_summaries(const std::vector<Summary>& campaigns, const SummaryStyle& style);

}  // namespace coopref::cli
