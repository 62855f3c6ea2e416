#include <algorithm>
#include <ranges>

#include <nlohmann/json.hpp>

#include "cli/batch.h"
#include "cli/device_arguments.h"
#include "cli/output_paths.h"
#include "cli/progress_bar.h"
#include "cli/work_arguments.h"
#include "conformance/suite/choice.h"
#include "conformance/suite/run.h"
#include "emulator/support/files.h"
#include "emulator/support/json.h"

namespace coopref::cli {
namespace {

struct SuiteFlags {
  std::string device;
  DeviceArguments device_arguments;
  WorkArguments work;
  std::uint32_t version = default_suite_version;
  std::vector<std::string> filters, case_lists, baselines, flakes, skips;
  std::optional<std::string> junit, out;
  std::string language = "glsl";
  bool list = false, strict = false, json = false;
};

/// A driver that stops listing a shape loses its tests, and must not do so in silence.
void warn_of_absent(const std::set<std::string>& absent, std::string_view flag) {
  if (absent.empty()) return;
  fmt::print(stderr, "warning: this device's suite lacks {} of the tests in {}, such as {:?}\n",
             absent.size(), flag, *absent.begin());
}

std::vector<SuiteTest> tests_for(const SuiteFlags& arguments, const Expectations& expectations,
                                 const Capabilities& listed, const Shard& shard) {
  std::vector<SuiteTest> tests =
      in_language(suite_for(listed, arguments.version), parse_language(arguments.language));
  const auto expected = expectations.baseline | std::views::keys;
  warn_of_absent(absent_tests({expected.begin(), expected.end()}, tests), "--baseline");
  TestChoice choice{.globs = arguments.filters, .shard = shard};
  if (!arguments.case_lists.empty()) {
    std::set<std::string>& names = choice.names.emplace();
    for (const std::string& path : arguments.case_lists) {
      for (const ListedLine& line : read_list(path)) names.insert(line.text);
    }
    warn_of_absent(absent_tests(names, tests), "--caselist");
  }
  return choose_tests(std::move(tests), choice);
}

bool is_routine(Status status) {
  return status == Status::pass || status == Status::skip || status == Status::expected_fail;
}

void print_summary(const std::vector<SuiteResult>& results, const Target& target,
                   const SuiteFlags& arguments) {
  Json verdicts, statuses, remarkable = Json::array();
  std::vector<std::string> counts;
  for (const Verdict verdict : all_of<Verdict>())
    verdicts[name_of(verdict)] =
        std::ranges::count(results, std::optional(verdict), &SuiteResult::verdict);
  for (const Status status : all_of<Status>()) {
    const auto count = std::ranges::count(results, status, &SuiteResult::status);
    statuses[name_of(status)] = count;
    if (count > 0 || status == Status::pass) counts.push_back(fmt::format("{}: {}", status, count));
  }
  if (!arguments.json) return fmt::print("{}\n", fmt::join(counts, ", "));
  for (const SuiteResult& result : results) {
    if (is_routine(result.status)) continue;
    remarkable.push_back(
        {{"name", result.name}, {"status", name_of(result.status)}, {"detail", result.detail}});
  }
  const DeviceInfo& info = target.info();
  fmt::print("{}",
             pretty_json({{"suite", arguments.version},
                          {"device", format_as(info.id)},
                          {"name", info.name},
                          {"driver", info.driver},
                          {"profile", target.profile() ? Json(target.profile()->name) : Json()},
                          {"tests", results.size()},
                          {"verdicts", verdicts},
                          {"statuses", statuses},
                          {"results", remarkable}}));
}

void check_outputs(const SuiteFlags& arguments) {
  if (arguments.junit) require_file(*arguments.junit, "--junit");
  if (!arguments.out) return;
  const std::filesystem::path folder = *arguments.out;
  require_folder(folder, "--out");
  for (const auto& lists :
       {arguments.baselines, arguments.flakes, arguments.skips, arguments.case_lists}) {
    for (const std::string& list : lists) {
      for (const char* name : {"results.csv", "failures.csv"})
        require_distinct(folder / name, list);
    }
  }
}

ExitCode suite(const SuiteFlags& arguments) {
  require_suite_version(arguments.version);
  const SuiteOptions options{arguments.device_arguments.for_device(arguments.device),
                             {read_baseline(arguments.baselines), NamePatterns(arguments.flakes),
                              NamePatterns(arguments.skips)},
                             arguments.strict,
                             arguments.work.checked_jobs(),
                             arguments.out,
                             arguments.version};
  const Shard shard = arguments.work.checked_shard();
  check_outputs(arguments);

  Target target(options.target);
  std::FILE* const log = arguments.json || arguments.list ? stderr : stdout;
  fmt::print(log, "{}\n", target.description());
  const std::vector<SuiteTest> tests =
      tests_for(arguments, options.expectations, target.info().capabilities, shard);
  if (arguments.list) {
    std::vector<std::string> names;
    std::ranges::transform(tests, std::back_inserter(names), &SuiteTest::name);
    if (arguments.json) {
      fmt::print(
          "{}",
          pretty_json({{"suite", arguments.version}, {"tests", names.size()}, {"names", names}}));
    }
    if (!arguments.json && !names.empty()) fmt::print("{}\n", fmt::join(names, "\n"));
    return ExitCode::success;
  }

  ProgressBar bar;
  std::size_t done = 0;
  const auto [results, stopped] = run_suite(tests, target, options, [&](const SuiteResult& result) {
    if (!is_routine(result.status)) {
      bar.clear();
      fmt::print(log, "{},{}{}{}\n", result.name, result.status,
                 result.detail.empty() ? "" : "  # ", with_margin(result.detail, "  # "));
      std::fflush(log);
    }
    ++done;
    bar.show(static_cast<double>(done) / static_cast<double>(tests.size()),
             fmt::format("{} of {} tests", done, tests.size()));
  });
  bar.clear();
  if (options.out) save_results(*options.out, results);
  if (arguments.junit) {
    std::filesystem::create_directories(std::filesystem::absolute(*arguments.junit).parent_path());
    write_file(*arguments.junit, junit_xml(results, target, arguments.version));
  }
  print_summary(results, target, arguments);
  if (stopped) throw Error(*stopped);
  if (std::ranges::any_of(results, [](const SuiteResult& result) { return fails(result.status); }))
    return ExitCode::difference;
  if (!results.empty() &&
      std::cmp_equal(std::ranges::count(results, Status::skip, &SuiteResult::status),
                     results.size()))
    throw Unsupported(fmt::format("no test ran on {}", target.info().id));
  return ExitCode::success;
}

}  // namespace

void add_suite(Command command) {
  auto& arguments = command.run(suite);
  command.required("--device", arguments.device, "emulator, spirv, ptx, vulkan[:N] or cuda[:N]");
  command.flag("--list", arguments.list, "Print the names of the tests, and run none");
  command.option("--filter", arguments.filters, "Only tests whose names match one of these globs");
  command.option("--caselist", arguments.case_lists, "Only the tests named in this file");
  command.option("--baseline", arguments.baselines, "A file of expected failures, as `name,Fail`");
  command.option("--flakes", arguments.flakes,
                 "A file of regular expressions: tests that may fail");
  command.option("--skips", arguments.skips, "A file of regular expressions: tests not to run");
  command.option("--junit", arguments.junit, "Write the results to this file as JUnit XML");
  command.option("-o,--out", arguments.out,
                 "A folder for results.csv, failures.csv and the failing cases");
  command.flag("--strict", arguments.strict, "Let deviations fail too");
  command.option("--language", arguments.language,
                 "glsl, or slang for tests that go through Slang's compiler");
  command.option("--suite-version", arguments.version,
                 "The version of the suite: 1, the default, or 2");
  arguments.device_arguments.declare(command);
  arguments.work.declare(command);
  command.flag("--json", arguments.json, "Print one JSON object");
}

}  // namespace coopref::cli
