// What `fuzz` and `merge` print of a campaign.
#pragma once

#include "cli/command.h"
#include "conformance/campaign/summary.h"

namespace coopref::cli {

struct SummaryStyle {
  bool json = false, coverage = false, strict = false;
};

std::string replay_command(const std::filesystem::path& path, const DeviceId& device,
                           const std::vector<std::string>& flags, bool strict);

void print_summaries(const std::vector<Summary>& campaigns, const SummaryStyle& style);

/// A difference if some group fails the run. Throws if coopref itself was at fault.
ExitCode exit_code(const std::vector<Summary>& campaigns, bool strict);

/// Throws Unsupported if one of its devices has run no case.
void require_some_run(const Summary& campaign);

}  // namespace coopref::cli
