// Runs tests of the suite on a device, and writes their results for other tools.
#pragma once

#include "conformance/suite/expectations.h"
#include "conformance/suite/suite.h"
#include "conformance/target.h"

namespace coopref {

struct SuiteOptions {
  TargetOptions target;
  Expectations expectations;
  bool strict = false;
  std::uint32_t jobs = 1;
  std::optional<std::filesystem::path> out;  // for the case of each test that surprises
  std::uint32_t version = default_suite_version;
};

struct SuiteResult {
  std::string name;
  Status status = Status::missing;
  std::optional<Verdict> verdict;  // of its first run
  std::string detail;
  Device::Seconds time{};
};

struct SuiteRun {
  std::vector<SuiteResult> results;    // in the order of the tests
  std::optional<std::string> stopped;  // why it ended early
};

/// `first` serves one of the jobs. Calls of `done` never overlap.
SuiteRun run_suite(const std::vector<SuiteTest>& tests, Target& first, const SuiteOptions& options,
                   const std::function<void(const SuiteResult&)>& done);

/// Writes results.csv and failures.csv, as deqp-runner does.
void save_results(const std::filesystem::path& folder, const std::vector<SuiteResult>& results);

std::string junit_xml(const std::vector<SuiteResult>& results, const Target& target,
                      std::uint32_t version);

}  // namespace coopref
