// What `coopref explain` prints, and the matchers on failure.
#pragma once

#include <optional>
#include <string>

#include "emulator/explain/search.h"

namespace coopref {

struct Explanation {
  std::string text, json;
  bool explained;  // by a recipe, or as rounding within the bound
};

/// Searches, and reports. `traced` is an element to show step by step. Throws Unsupported if no
/// profile has a form to try.
Explanation explain_result(const Gemm& gemm, const Observed& observed, const SearchOptions& options,
                           std::optional<Position> traced = {});

}  // namespace coopref
