#include "conformance/suite/run.h"

#include <algorithm>
#include <csignal>
#include <mutex>

#include "conformance/jobs.h"
#include "emulator/support/files.h"

namespace coopref {
namespace {

std::atomic<bool> interrupted = false;

void run_test(const SuiteTest& test, Target& target, const SuiteOptions& options,
              SuiteResult& result) {
  if (options.expectations.skips.match(test.name)) {
    result = {test.name, Status::skip, std::nullopt, "a skips file names it"};
    return;
  }
  const Case built = test.build();
  const auto note = [&](const Judgement& judgement) {
    result = {test.name,
              options.expectations.weigh(test.name, status_of(judgement.verdict, options.strict)),
              judgement.verdict, judgement.detail};
    if (!options.out) return;
    const std::filesystem::path path = *options.out / (test.name + ".json");
    if (!is_finding(judgement.verdict) || result.status == Status::expected_fail) {
      std::filesystem::remove(path);  // an earlier run's
      return;
    }
    std::filesystem::create_directories(*options.out);
    save_case(path, {built, fmt::format("suite {}, {}", options.version, test.name), "",
                     target.record(built, judgement)});
  };
  try {
    note(target.judge(built));
    // A timeout has had its second try.
    if (!fails(result.status) || result.verdict == Verdict::timeout) return;
    const Status again = status_of(target.judge(built).verdict, options.strict);
    if (!fails(options.expectations.weigh(test.name, again))) result.status = Status::flake;
  } catch (const DeviceWedged& wedged) {
    note(wedged.judgement);
    throw;
  }
}

}  // namespace

SuiteRun run_suite(const std::vector<SuiteTest>& tests, Target& first, const SuiteOptions& options,
                   const std::function<void(const SuiteResult&)>& done) {
  SuiteRun run;
  for (const SuiteTest& test : tests) run.results.push_back({test.name});
  // A CI job that runs out of time still gets the results so far.
  for (const int number : {SIGINT, SIGTERM}) {
    std::signal(number, [](int caught) {
      interrupted = true;
      std::signal(caught, SIG_DFL);
    });
  }
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  try {
    run_jobs(std::min<std::size_t>(options.jobs, tests.size()), [&](auto job, auto& stopping) {
      std::optional<Target> own;
      Target& target = job == 0 ? first : own.emplace(options.target);
      for (std::size_t i = 0; !stopping && (i = next++) < tests.size();) {
        const auto start = std::chrono::steady_clock::now();
        run_test(tests[i], target, options, run.results[i]);
        if (interrupted) {
          run.results[i] = {tests[i].name};  // the signal may have ended its worker too
          throw Error("a signal stopped the suite");
        }
        run.results[i].time = std::chrono::steady_clock::now() - start;
        const std::scoped_lock lock(mutex);
        done(run.results[i]);
      }
    });
  } catch (const Error& error) {
    run.stopped = error.what();
  }
  return run;
}

void save_results(const std::filesystem::path& folder, const std::vector<SuiteResult>& results) {
  std::string all, failures;
  for (const SuiteResult& result : results) {
    all += fmt::format("{},{},{:.3f}\n", result.name, result.status, result.time.count());
    if (fails(result.status)) failures += fmt::format("{},{}\n", result.name, result.status);
  }
  std::filesystem::create_directories(folder);
  write_file(folder / "results.csv", all);
  write_file(folder / "failures.csv", failures);
}

}  // namespace coopref
