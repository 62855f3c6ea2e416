// What `fuzz` and `merge` print of a campaign.
#pragma once

#include "cli/command.h"
#include "conformance/campaign/summary.h"

namespace coopref::cli {

struct SummaryStyle {
  bool json = false, coverage = false, strict = false;
};

/// The states that are named, or lie in the named folders, without those that cannot be read. A
/// campaign of 64 shards is worth having when one machine's disk has failed.
struct ReadableStates {
  std::vector<std::filesystem::path> paths;
  std::optional<ExitCode> error;  // of the first that is left out, which has been printed
};
ReadableStates readable_states(const std::vector<std::string>& names);

void print_summaries(const std::vector<Summary>& campaigns, const SummaryStyle& style);

}  // namespace coopref::cli
