#include "conformance/report/report.h"

#include "cli/campaign_output.h"
#include "cli/output_paths.h"
#include "conformance/campaign/campaign.h"
#include "emulator/support/files.h"
#include "emulator/support/temporary_folder.h"

namespace coopref::cli {
namespace {

struct ReportFlags {
  std::vector<std::string> campaigns;
  std::optional<std::string> out;
};

ExitCode report(const ReportFlags& arguments) {
  const auto [paths, error] = readable_states(arguments.campaigns);
  if (paths.empty()) return *error;
  const std::string out = arguments.out.value_or(paths[0].parent_path() / "report.html");
  require_file_in_folder(out, "--out");
  std::vector<std::filesystem::path> folders;
  for (const auto& path : paths) {
    require_distinct(out, path);
    folders.push_back(path.parent_path());
  }
  const TemporaryFolder merged;
  const std::vector<Summary> summaries =
      paths.size() == 1 ? std::vector{CampaignState(paths[0]).summary()}
                        : merge_campaigns(paths, merged.file("merged"), INT64_MAX);
  write_file(out, html_report(summaries, folders));
  fmt::print("{}\n", out);
  return error.value_or(ExitCode::success);
}

}  // namespace

void add_report(Command command) {
  auto& arguments = command.run(report);
  command.required("DIR", arguments.campaigns, "The folders of campaigns, or their .db files");
  command.option("-o,--out", arguments.out, "The page; by default report.html in the first folder");
}

}  // namespace coopref::cli
