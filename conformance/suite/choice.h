// Which tests of the suite a run takes.
#pragma once

#include <set>

#include "conformance/jobs.h"
#include "conformance/suite/suite.h"

namespace coopref {

struct TestChoice {
  std::optional<std::set<std::string>> names;  // only these
  std::vector<std::string> globs;              // and only those that match one, if there are any
  Shard shard;                                 // of what is left
};

/// Throws Unsupported if no shard gets a test.
std::vector<SuiteTest> choose_tests(std::vector<SuiteTest> tests, const TestChoice& choice);

/// Those of the names that no test has.
std::set<std::string> absent_tests(std::set<std::string> names,
                                   const std::vector<SuiteTest>& tests);

}  // namespace coopref
