// Which profiles, and which orders of summation, give the bits that a device gave.
#pragma once

#include <string>
#include <vector>

#include "emulator/explain/values.h"
#include "emulator/profiles/gemm_form.h"

namespace coopref {

/// One way to compute a product, and all the names that it goes by.
struct Recipe {
  Summation summation;
  Type accumulator;
  GemmOrder order;
  std::vector<std::string> flags;  // of `coopref gemm`, one string for each form with this rule
};

/// The flags for an order, each after a space.
std::string format_as(const GemmOrder& order);

struct SearchOptions {
  std::vector<Profile> profiles;
  std::optional<std::string> path;             // every one if absent
  std::optional<std::uint32_t> instruction_k;  // likewise
  std::optional<GemmOrder> order;              // those that libraries use if absent
  bool any_accumulator = false;                // not only the Gemm's, which then has no C
  bool may_be_tf32 = false;                    // f32 operands, which libraries may take so
  unsigned threads = 0;
};

struct SearchResult {
  /// Other orders are tried only for a rule that does not match with a single chain.
  std::vector<Recipe> matches;
  /// Without a match: the single chain with most equal bits in a sample, and their share.
  std::optional<Recipe> nearest;
  double nearest_share = 0;
};

/// Any NaN equals any other here, unless the recipe says which it is.
SearchResult search_recipes(const Gemm& gemm, const Observed& observed,
                            const SearchOptions& options);

}  // namespace coopref
