// One result, step by step.
#pragma once

#include <optional>
#include <vector>

#include "emulator/explain/recipe.h"
#include "emulator/explain/values.h"

namespace coopref {

/// One block of products. What it drops is the exact sum less the result.
struct Step {
  struct Term {
    std::size_t k;
    double a, b;
    std::optional<double> dropped;  // from this product alone, if the rule cuts them one by one
  };

  std::size_t first_k, length;
  bool starts_chain;
  Bits c, result;  // in the accumulator's type
  std::vector<Term> terms;
  std::optional<int> last_place;  // the exponent that terms are cut at
  double dropped;
};

struct Trace {
  std::vector<Step> steps;
  Bits result;  // once the chains are added and rounded to the result type
};

Trace trace_element(const Gemm& gemm, const Recipe& recipe, Position position, Type result_type);

}  // namespace coopref
