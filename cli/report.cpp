#include "conformance/report/report.h"

#include "cli/command.h"
#include "conformance/campaign/state.h"
#include "emulator/support/files.h"

namespace coopref::cli {
namespace {

struct Arguments {
  std::vector<std::string> campaigns;
  std::optional<std::string> out;
};

ExitCode report(const Arguments& arguments) {
  std::vector<Summary> summaries;
  for (const auto& path : state_paths(arguments.campaigns))
    summaries.push_back(CampaignState(path).summary());
  const std::string out =
      arguments.out.value_or(summaries.front().state.parent_path() / "report.html");
  write_file(out, html_report(summaries));
  fmt::print("{}\n", out);
  return ExitCode::success;
}

}  // namespace

void add_report(Command command) {
  auto& arguments = command.run(report);
  command.required("DIR", arguments.campaigns, "The folders of campaigns, or their .db files");
  command.option("-o,--out", arguments.out, "The page; by default report.html in the first folder");
}

}  // namespace coopref::cli
