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

/// `traced` is an element to show step by step. The search must then have a match or a nearest.
Explanation explain_result(const Gemm& gemm, const Observed& observed, const SearchResult& search,
                           std::optional<Position> traced, unsigned threads);

}  // namespace coopref
