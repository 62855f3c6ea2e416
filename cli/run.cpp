#include <algorithm>
#include <ranges>

#include <nlohmann/json.hpp>

#include "cli/batch.h"
#include "cli/device_arguments.h"
#include "conformance/saved_cases.h"
#include "emulator/program/case_json.h"

namespace coopref::cli {
namespace {

struct RunFlags {
  std::vector<std::string> cases;
  std::optional<std::string> device;
  DeviceArguments device_arguments;
  std::vector<std::string> allowed;
  std::optional<std::uint64_t> lane_shuffle;
  bool recorded = false, strict = false, json = false;
};

Options emulator_options(const RunFlags& arguments) {
  Options options;
  options.lane_shuffle = arguments.lane_shuffle;
  for (const std::string& name : arguments.allowed)
    options.allowed.insert(parse_allowed_rule(name));
  return options;
}

Judgement replay(const RunFlags& arguments, const CaseFile& file, const std::string& path) {
  if (!has_recording(file))
    throw InvalidInput(fmt::format("{}: it holds no device's outputs", path));
  const auto& name = arguments.device_arguments.profile;
  const auto profile = !name            ? profile_of(*file.result)
                       : name == "none" ? std::nullopt
                                        : std::optional(load_profile(*name));
  return judge_recording(file, profile);
}

std::string remark_on_pass(const RecordedResult& finding, bool retrial) {
  if (retrial) return fmt::format("fixed; it was a {} on {}", finding.verdict, finding.driver);
  return fmt::format("this does not show it fixed: it was a {} on {}, with profile {}",
                     finding.verdict, finding.device,
                     finding.profile.empty() ? "none" : finding.profile);
}

std::vector<std::filesystem::path> all_paths(const std::vector<std::string>& names) {
  std::vector<std::filesystem::path> paths;
  for (const std::string& name : names) {
    const auto found = case_paths(name);
    if (found.empty()) throw InvalidInput(fmt::format("{}: the folder holds no .json file", name));
    paths.insert(paths.end(), found.begin(), found.end());
  }
  return paths;
}

ExitCode run(const RunFlags& arguments) {
  if (arguments.device && arguments.recorded)
    throw InvalidInput("give --device or --recorded, not both");
  if ((arguments.device || arguments.recorded) &&
      (!arguments.allowed.empty() || arguments.lane_shuffle)) {
    throw InvalidInput(
        "--allow and --shuffle-lanes are for the emulator alone; devices get only defined cases");
  }
  if (!arguments.device) arguments.device_arguments.refuse_running_flags();
  const auto paths = all_paths(arguments.cases);
  // A bad flag is told once, and not for each file.
  const Options options = emulator_options(arguments);
  if (const auto& name = arguments.device_arguments.profile; name && name != "none")
    load_profile(*name);
  Batch batch(paths.size());
  std::optional<Target> target;
  Json results = Json::array();
  bool failed = false, ran = false;
  std::map<std::filesystem::path, bool> fixed;  // by finding, whose two files must both pass
  for (const auto& path : paths) {
    CaseFile file;
    if (!batch.attempt(path, [&] { file = load_case(path); })) continue;
    if (arguments.device && !target) {
      fmt::print(
          stderr, "{}\n",
          target.emplace(arguments.device_arguments.for_device(*arguments.device)).description());
    }
    Judgement judgement;
    const auto judge_it = [&] {
      judgement =
          target ? target->judge(file.test)
          : arguments.recorded
              ? replay(arguments, file, path)
              : judge_alone(file.test, arguments.device_arguments.profile_for(file), options);
    };
    if (!batch.attempt(path, judge_it)) continue;
    const bool supported = judgement.verdict != Verdict::unsupported;
    const std::string_view kind = judgement.portable ? "portable" : "profile";
    failed = failed || fails(judgement.verdict, arguments.strict || arguments.lane_shuffle);
    ran = ran || supported;
    const bool was_finding = target && supported && file.result && is_finding(file.result->verdict);
    const bool retrial = was_finding && is_retrial(*target, *file.result);
    const bool passes = judgement.verdict == Verdict::pass;
    if (retrial) fixed.try_emplace(finding_of(path), true).first->second &= passes;
    if (arguments.json) {
      results.push_back({{"case", path.string()},
                         {"verdict", name_of(judgement.verdict)},
                         {"class", supported ? Json(kind) : Json()},
                         {"detail", judgement.detail},
                         {"backtrace", judgement.backtrace},
                         {"fixed", retrial ? Json(passes) : Json()},
                         {"outputs", buffers_to_json(judgement.outputs)}});
    } else {
      const std::string remark =
          was_finding && passes ? remark_on_pass(*file.result, retrial) : judgement.detail;
      fmt::print("{}: {}{}{}{}\n", path.string(), judgement.verdict,
                 supported ? fmt::format(" ({} case)", kind) : "", remark.empty() ? "" : ": ",
                 with_margin(remark, "    "));
      fmt::print("{}", backtrace_lines(judgement.backtrace));
    }
  }
  if (arguments.json) fmt::print("{}", pretty_json({{"results", results}}));
  if (!arguments.json && !fixed.empty() && paths.size() > 1)
    fmt::print("{} of {} findings are fixed\n",
               std::ranges::count(fixed | std::views::values, true), fixed.size());
  return batch.code(failed ? ExitCode::difference
                    : ran  ? ExitCode::success
                           : ExitCode::unsupported);
}

}  // namespace

void add_run(Command command) {
  auto& arguments = command.run(run);
  command.required("CASE", arguments.cases, "Case files, or folders of them");
  command.option(
      "--device", arguments.device,
      "Compare this device with the emulator: emulator, spirv, ptx, vulkan[:N] or cuda[:N]");
  command.flag("--recorded", arguments.recorded,
               "Compare the outputs that the file holds with the emulator");
  arguments.device_arguments.declare(command);
  command.flag("--strict", arguments.strict, "Let deviations fail too");
  command.option("--allow", arguments.allowed, "Go on when this rule is broken");
  command.option("--shuffle-lanes", arguments.lane_shuffle,
                 "Scramble the lane layouts with this seed, and fail if that changes the outputs");
  command.flag("--json", arguments.json, "Print one JSON object, with the outputs");
}

}  // namespace coopref::cli
