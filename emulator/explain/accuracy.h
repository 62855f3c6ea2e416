// Whether rounding can account for a result, and if not, which common mistake can.
// docs/reference/gemm.md derives the bound.
#pragma once

#include <optional>
#include <string>

#include "emulator/explain/values.h"

namespace coopref {

struct Accuracy {
  struct Element {
    Position position;
    double got, exact, bound;
  };

  std::size_t elements = 0;
  std::size_t outside = 0;  // the bound
  std::optional<Element> first_outside;
  double worst_share = 0;  // of its bound, among the errors that are within theirs
  std::optional<std::string> likely_cause;
};

/// The bound holds for any order, but allows for parts in the result type only if the settings
/// have them.
Accuracy judge_accuracy(const Gemm& gemm, const Observed& observed,
                        const GemmSettings& settings = {});

/// The elements of a single product that are not the exact value, rounded once to nearest even.
std::vector<Position> inexact_elements(const Gemm& gemm, const Observed& observed);

struct Overflow {
  Position position;
  Type type;      // whose range is left: the accumulator's or the result's
  std::size_t k;  // the product with which the exact running sum leaves it
  double sum;
};

/// The first infinity or NaN of the result that finite operands explain by overflowing.
std::optional<Overflow> first_overflow(const Gemm& gemm, const Observed& observed);

}  // namespace coopref
