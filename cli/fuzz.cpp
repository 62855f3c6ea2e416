#include <algorithm>

#include "cli/batch.h"
#include "cli/campaign_output.h"
#include "cli/device_arguments.h"
#include "cli/output_paths.h"
#include "cli/progress_bar.h"
#include "cli/work_arguments.h"
#include "conformance/campaign/campaign.h"
#include "emulator/support/counted.h"
#include "emulator/support/files.h"

namespace coopref::cli {
namespace {

constexpr std::uint64_t default_count = 500, max_count = std::uint64_t{1} << 62;
constexpr std::uint32_t default_input_sets = 8, max_input_sets = 1000;

struct FuzzFlags {
  std::vector<std::string> devices, known;
  DeviceArguments device_arguments;
  WorkArguments work;
  std::uint64_t seed = 1, examples = CampaignOptions().examples;
  std::optional<std::uint64_t> count;
  std::optional<std::uint32_t> input_sets;
  std::optional<std::string> time, record;
  std::string reduce_time = "60s", out = "coopref-findings", language = "glsl";
  bool optimize = false, strict = false, coverage = false, json = false;
};

CampaignOptions campaign_options(const FuzzFlags& arguments) {
  const auto require_within = [](std::uint64_t value, std::uint64_t most, std::string_view flag) {
    if (value == 0 || value > most)
      throw InvalidInput(fmt::format("{} must be from 1 to {}", flag, most));
  };
  const DeviceArguments& given = arguments.device_arguments;
  CampaignOptions options{
      .seed = arguments.seed,
      .tools = {parse_language(arguments.language), arguments.optimize},
      .known = load_known(arguments.known),
      .worker_flags = fmt::format("{} {}", given.validate, given.compiler.value_or("")),
      .flags = given.as_flags(),
      .count = arguments.count.value_or(arguments.time ? max_count : default_count),
      .shard = arguments.work.checked_shard(),
      .jobs = arguments.work.checked_jobs(),
      .reduce_time = parse_duration(arguments.reduce_time, "--reduce-time"),
      .examples = arguments.examples,
      .out = arguments.out,
      .record = arguments.record,
      .boot = read_file("/proc/sys/kernel/random/boot_id")};
  for (const KnownFinding& known : options.known) {
    for (const std::string& complaint : misspelt_features(known))
      fmt::print(stderr, "warning: {}\n", complaint);
  }
  if (arguments.time) options.time = parse_duration(*arguments.time, "--time");
  std::set<std::string> named;
  for (const std::string& device : arguments.devices) {
    if (!named.insert(format_as(parse_device_id(device))).second)
      throw InvalidInput(fmt::format("--device names {} twice", device));
    const Api api = parse_device_id(device).api;
    if (arguments.optimize && api != Api::vulkan && api != Api::spirv)
      throw InvalidInput("--optimize is for --device vulkan or spirv");
    options.targets.push_back(given.for_device(device));
  }
  // The emulator compiles nothing, so a new program costs it no more than new inputs.
  options.input_sets = arguments.input_sets.value_or(
      named == std::set<std::string>{"emulator"} ? 1 : default_input_sets);
  require_within(options.count, max_count, "--count");
  require_within(options.input_sets, max_input_sets, "--input-sets");
  require_within(options.examples, max_count, "--examples");
  require_folder(options.out, "--out");
  if (options.record) require_folder(*options.record, "--record");
  return options;
}

/// Findings go to standard output, unless that is for JSON; all else goes to standard error.
class Printer : public CampaignListener {
 public:
  Printer(const CampaignOptions& options, const SummaryStyle& style)
      : options_(options), style_(style) {}

  const Progress& progress() const { return progress_; }

  void opened(const Target& target) override { say(target.description()); }

  void started(const std::filesystem::path& state, const Progress& progress) override {
    progress_ = progress;
    if (progress.earlier == 0) return;
    fmt::print(stderr, "Resuming {}, where {} cases are done. Another --out would start afresh.\n",
               state.string(), progress.earlier);
  }

  void progressed(const Progress& progress) override {
    progress_ = progress;
    const auto cases = static_cast<double>(progress.earlier + progress.cases);
    const double by_time =
        options_.time ? (progress.earlier_time + progress.elapsed) / *options_.time : 0;
    bar_.show(
        std::max(cases / static_cast<double>(progress.planned), by_time),
        fmt::format("{}, {:.0f}/s, {}", counted(progress.earlier + progress.cases, "case", "cases"),
                    rate(), counted(progress.findings, "finding", "findings")));
  }

  void found(const TestedDevice& device, const Finding& finding) override {
    if (finding.known) return;
    const Example& example = *finding.example;
    say(fmt::format("{} on {}, case {}\n  {}\n  replay: {}", finding.group, device.id,
                    example.index, with_margin(example.detail, "    "),
                    replay_command(options_.out / example.file_name, device.id, options_.flags,
                                   style_.strict)));
  }

  void finish() {
    bar_.clear();
    if (progress_.cases == 0) return;
    const Device::Seconds percent = progress_.job_time / 100;
    const std::string compiling =
        progress_.compiling > Device::Seconds::zero()
            ? fmt::format(", and {:.0f} % in the device's compiler", progress_.compiling / percent)
            : "";
    fmt::print(
        stderr,
        "{} in {:.0f} s, {:.1f} a second. The jobs spent {:.0f} % of their time on reducing{}.\n",
        counted(progress_.cases, "case", "cases"), progress_.elapsed.count(), rate(),
        progress_.reducing / percent, compiling);
  }

 private:
  double rate() const { return static_cast<double>(progress_.cases) / progress_.elapsed.count(); }

  void say(const std::string& text) {
    bar_.clear();
    fmt::print(style_.json ? stderr : stdout, "{}\n", text);
    std::fflush(stdout);
  }

  const CampaignOptions& options_;
  const SummaryStyle& style_;
  Progress progress_;
  ProgressBar bar_;
};

ExitCode fuzz(const FuzzFlags& arguments) {
  const CampaignOptions options = campaign_options(arguments);
  const SummaryStyle style{arguments.json, arguments.coverage, arguments.strict};
  Printer printer(options, style);
  Summary summary = run_campaign(options, printer);
  summary.flags = options.flags;  // an earlier run may have had another --timeout
  printer.finish();
  print_summaries({summary}, style);
  if (has_failure({summary}, arguments.strict)) return ExitCode::difference;
  // With more shards than blocks, some have nothing to do.
  if (printer.progress().planned > 0) require_some_run(summary);
  return ExitCode::success;
}

}  // namespace

void add_fuzz(Command command) {
  auto& arguments = command.run(fuzz);
  command.required(
      "--device", arguments.devices,
      "emulator, spirv, ptx, vulkan[:N] or cuda[:N]; repeat it to run the same cases on several");
  command.option("--seed", arguments.seed, "The same seed gives the same cases");
  command.option("--count", arguments.count,
                 "The number of cases, of all shards together; 500 unless --time is given");
  command.option("--time", arguments.time, "Start no case after this time, such as 15m or 8h");
  command.option("-o,--out", arguments.out,
                 "The folder for findings, and for the state from which the same command resumes");
  command.option("--language", arguments.language,
                 "glsl, or slang for cases that go through Slang's compiler");
  command.flag("--optimize", arguments.optimize,
               "Send each case through a random sequence of spirv-opt's passes");
  command.flag("--strict", arguments.strict, "Let deviations fail too");
  command.option("--known", arguments.known,
                 "A folder of reduced findings to steer away from; those like them are counted but "
                 "do not fail");
  arguments.device_arguments.declare(command);
  arguments.work.declare(command);
  command.option("--input-sets", arguments.input_sets,
                 "Runs of each compiled program; 8, or 1 on the emulator");
  command.option("--reduce-time", arguments.reduce_time,
                 "The time to spend on reducing each finding");
  command.option("--examples", arguments.examples, "The findings to keep of each group");
  command.option("--record", arguments.record,
                 "Save every case to this folder, with the device's outputs");
  command.flag("--coverage", arguments.coverage,
               "List the features that ran, each marked native or lowered");
  command.flag("--json", arguments.json, "Print one JSON object");
}

}  // namespace coopref::cli
