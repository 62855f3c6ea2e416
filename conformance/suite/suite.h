// The conformance suite. A name stands for one case, on every device and for good; the device's
// list only decides which names it gets. Nothing here may draw on the random generator, and
// new tests make a new version.
#pragma once

#include <functional>

#include "emulator/program/case.h"

namespace coopref {

/// The default stays the first for good, so that no script comes to run another suite.
inline constexpr std::uint32_t default_suite_version = 1, latest_suite_version = 2;

/// Throws Unsupported for a version that there is not.
void require_suite_version(std::uint32_t version);

struct SuiteTest {
  std::string name;  // operation.scope.type.variant
  std::function<Case()> build;
};

/// In the order of their names. A version holds all the tests of those before it.
std::vector<SuiteTest> suite_for(const Capabilities& capabilities,
                                 std::uint32_t version = default_suite_version);

/// The same tests. In Slang, a test's name decides the handles of its arrays.
std::vector<SuiteTest> in_language(std::vector<SuiteTest> tests, Language language);

}  // namespace coopref
