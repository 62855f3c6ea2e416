#include <algorithm>

#include "cli/campaign_output.h"
#include "cli/output_paths.h"
#include "conformance/campaign/campaign.h"

namespace coopref::cli {
namespace {

struct MergeFlags {
  std::vector<std::string> parts;
  std::string out;
  std::uint64_t examples = CampaignOptions().examples;
  SummaryStyle style;
};

/// A missing last shard leaves no gap among the indices, so the shards are counted too.
void warn_of_gaps(const Summary& campaign) {
  std::map<std::uint64_t, std::uint64_t> present;  // for each N of --shard I/N
  for (const Shard& shard : campaign.shards) ++present[shard.count];
  if (std::ranges::none_of(present, [](const auto& each) { return each.first == each.second; })) {
    for (const auto& [count, found] : present)
      fmt::print(stderr, "warning: {} has {} of {} shards\n", campaign.state.string(), found,
                 count);
  }
  if (campaign.cases == campaign.end) return;
  fmt::print(
      stderr,
      "warning: {} lacks {} of its first {} cases; a shard is missing, or behind the others\n",
      campaign.state.string(), campaign.end - campaign.cases, campaign.end);
}

ExitCode merge(const MergeFlags& arguments) {
  require_folder(arguments.out, "--out");
  const auto [paths, error] = readable_states(arguments.parts);
  if (paths.empty()) return *error;
  const auto campaigns = merge_campaigns(paths, arguments.out, arguments.examples);
  std::ranges::for_each(campaigns, warn_of_gaps);
  print_summaries(campaigns, arguments.style);
  if (error) return *error;
  if (has_failure(campaigns, arguments.style.strict)) return ExitCode::difference;
  std::ranges::for_each(campaigns, require_some_run);
  return ExitCode::success;
}

}  // namespace

void add_merge(Command command) {
  auto& arguments = command.run(merge);
  command.required("DIR", arguments.parts, "The folders of the shards, or their .db files");
  command.required("-o,--out", arguments.out,
                   "The folder for the whole; merging into it again adds what is new");
  command.option("--examples", arguments.examples, "The findings to keep of each group");
  command.flag("--strict", arguments.style.strict, "Let deviations fail too");
  command.flag("--coverage", arguments.style.coverage, "List the features that ran");
  command.flag("--json", arguments.style.json, "Print one JSON object");
}

}  // namespace coopref::cli
