#include <algorithm>
#include <thread>

#include "cli/campaign_output.h"
#include "cli/device_arguments.h"

namespace coopref::cli {
namespace {

constexpr std::uint64_t default_count = 500;
constexpr std::uint32_t max_jobs = 1024;

struct Arguments {
  std::vector<std::string> devices, known;
  DeviceArguments device_arguments;
  std::uint64_t seed = 1;
  std::optional<std::uint64_t> count;
  std::optional<std::string> time, record;
  std::string reduce_time = "60s", out = "coopref-findings";
  std::uint32_t jobs = std::max(std::thread::hardware_concurrency(), 1U);
  bool strict = false, coverage = false, json = false;
};

std::vector<CaseFile> load_known(const std::vector<std::string>& folders) {
  std::vector<CaseFile> known;
  for (const std::string& folder : folders) {
    for (const auto& path : case_paths(folder)) {
      if (path.parent_path().filename() == "unreduced") continue;  // as in a campaign's own folder
      const auto& result = known.emplace_back(load_case(path)).result;
      if (!result || result->signature.empty())
        throw InvalidInput(fmt::format("{}: it holds no finding", path.string()));
    }
  }
  return known;
}

/// Found out now, not when the first finding is to be saved.
void require_folder(const std::filesystem::path& folder, std::string_view flag) {
  std::filesystem::path existing = folder;
  while (!existing.empty() && !std::filesystem::exists(existing)) existing = existing.parent_path();
  if (!existing.empty() && !std::filesystem::is_directory(existing)) {
    throw InvalidInput(fmt::format("{}: {} is not a folder", flag, existing.string()));
  }
}

CampaignOptions campaign_options(const Arguments& arguments) {
  if (arguments.count == 0U) throw InvalidInput("--count must be above 0");
  if (arguments.jobs == 0 || arguments.jobs > max_jobs)
    throw InvalidInput(fmt::format("--jobs must be from 1 to {}", max_jobs));
  CampaignOptions options{
      .seed = arguments.seed,
      .count = arguments.count.value_or(arguments.time ? INT64_MAX : default_count),
      .jobs = arguments.jobs,
      .reduce_time = parse_duration(arguments.reduce_time, "--reduce-time"),
      .out = arguments.out,
      .record = arguments.record,
      .known = load_known(arguments.known)};
  if (arguments.time) options.time = parse_duration(*arguments.time, "--time");
  require_folder(options.out, "--out");
  if (options.record) require_folder(*options.record, "--record");
  std::set<std::string> named;
  for (const std::string& device : arguments.devices) {
    if (!named.insert(format_as(parse_device_id(device))).second)
      throw InvalidInput(fmt::format("--device names {} twice", device));
    options.targets.push_back(arguments.device_arguments.for_device(device));
  }
  return options;
}

ExitCode fuzz(const Arguments& arguments) {
  const CampaignOptions options = campaign_options(arguments);
  std::string replay_flags = arguments.strict ? " --strict" : "";
  if (const auto& profile = arguments.device_arguments.profile)
    replay_flags += " --profile " + shell_word(*profile);
  if (const auto& compiler = arguments.device_arguments.compiler)
    replay_flags += " --compiler " + shell_word(*compiler);
  if (arguments.device_arguments.validate) replay_flags += " --validate";
  if (const auto& timeout = arguments.device_arguments.timeout;
      timeout != DeviceArguments().timeout)
    replay_flags += " --timeout " + timeout;

  CampaignPrinter printer(options, replay_flags, arguments.json);
  const CampaignReport report = run_campaign(options, printer);
  printer.summarize(report, arguments.coverage);
  if (std::ranges::any_of(report.findings, [&](const Finding& finding) {
        return !finding.known && fails(finding.verdict, arguments.strict);
      })) {
    return ExitCode::difference;
  }
  for (const Tally& tally : report.tallies) {
    if (tally.ran() == 0) throw Unsupported(fmt::format("no case ran on {}", tally.device.id));
  }
  return ExitCode::success;
}

}  // namespace

void add_fuzz(Command command) {
  auto& arguments = command.run(fuzz);
  command.required(
      "--device", arguments.devices,
      "emulator, spirv, vulkan[:N] or cuda[:N]; repeat it to run the same cases on several");
  command.option("--seed", arguments.seed, "The same seed gives the same cases");
  command.option("--count", arguments.count, "The number of cases; 500 unless --time is given");
  command.option("--time", arguments.time, "Start no case after this time, such as 15m or 8h");
  command.option("--out", arguments.out, "The folder for findings");
  command.flag("--strict", arguments.strict, "Let deviations fail too");
  command.option("--known", arguments.known,
                 "A folder of reduced findings; those like them are counted but do not fail");
  arguments.device_arguments.declare(command);
  command.option("--reduce-time", arguments.reduce_time,
                 "The time to spend on reducing each finding");
  command.option("--jobs", arguments.jobs, "Cases in flight at once");
  command.option("--record", arguments.record,
                 "Save every case to this folder, with the device's outputs");
  command.flag("--coverage", arguments.coverage,
               "List the features that ran, each marked native or lowered");
  command.flag("--json", arguments.json, "Print one JSON object");
}

}  // namespace coopref::cli
