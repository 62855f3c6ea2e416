// The conformance suite. A name stands for one case, on every device and for good; the device's
// list only decides which names it gets. Nothing here may draw on the random generator, and a
// change to any case is a new version.
#pragma once

#include <functional>

#include "emulator/program/case.h"

namespace coopref {

inline constexpr std::uint32_t suite_version = 1;

struct SuiteTest {
  std::string name;  // operation.scope.type.variant
  std::function<Case()> build;
};

/// In the order of their names.
std::vector<SuiteTest> suite_for(const Capabilities& capabilities);

}  // namespace coopref
