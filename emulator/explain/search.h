// Which profiles, and which orders of summation, give the bits that a device gave.
#pragma once

#include <vector>

#include "emulator/explain/recipe.h"
#include "emulator/explain/values.h"

namespace coopref {

/// An element that is the exact value, rounded once, comes out of nearly every order. Only the
/// others tell orders apart.
struct Strength {
  std::size_t sampled = 0, telling = 0;

  bool is_strong() const { return telling >= 16; }
};

struct SearchResult {
  /// Every rule that matches in the simplest order in which any does.
  std::vector<Recipe> matches;
  /// Other orders that match too: the next for any of those rules, and the simplest for each other.
  std::vector<Recipe> rivals;
  std::optional<Strength> strength;  // of a match among floats

  /// Without a match: the single chain with most equal bits in a sample, and their share.
  std::optional<Recipe> nearest;
  double nearest_share = 0;
};

/// Any NaN equals any other here, unless the recipe says which it is.
SearchResult search_recipes(const Gemm& gemm, const Observed& observed,
                            const SearchOptions& options);

}  // namespace coopref
