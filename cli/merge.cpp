#include "cli/campaign_output.h"
#include "cli/flag_values.h"
#include "conformance/campaign/campaign.h"

namespace coopref::cli {
namespace {

struct Arguments {
  std::vector<std::string> parts;
  std::string out;
  std::uint64_t examples = CampaignOptions().examples;
  SummaryStyle style;
  bool strict = false;
};

ExitCode merge(const Arguments& arguments) {
  require_folder(arguments.out, "--out");
  const auto campaigns =
      merge_campaigns(state_paths(arguments.parts), arguments.out, arguments.examples);
  for (const Summary& campaign : campaigns) {
    if (campaign.cases == campaign.end) continue;
    fmt::print(
        stderr,
        "warning: {} lacks {} of its first {} cases; a shard is missing, or behind the others\n",
        campaign.state.string(), campaign.end - campaign.cases, campaign.end);
  }
  print_summaries(campaigns, arguments.style);
  return exit_code(campaigns, arguments.strict);
}

}  // namespace

void add_merge(Command command) {
  auto& arguments = command.run(merge);
  command.required("DIR", arguments.parts, "The folders of the shards, or their .db files");
  command.required("-o,--out", arguments.out,
                   "The folder for the whole; merging into it again adds what is new");
  command.option("--examples", arguments.examples, "The findings to keep of each group");
  command.flag("--strict", arguments.strict, "Let deviations fail too");
  command.flag("--coverage", arguments.style.coverage, "List the features that ran");
  command.flag("--json", arguments.style.json, "Print one JSON object");
}

}  // namespace coopref::cli
