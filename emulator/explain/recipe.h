// The ways to compute a product that `explain` tries.
#pragma once

#include <string>
#include <vector>

#include "emulator/numeric/gemm.h"
#include "emulator/profiles/gemm_form.h"

namespace coopref {

/// One way to compute a product, and all the names that it goes by.
struct Recipe {
  Summation summation;
  MulAddTypes types;
  GemmOrder order;
  bool adds_c_last = false;        // although the Gemm starts its chain from C
  std::vector<std::string> flags;  // of `coopref gemm`, one string for each form with this rule

  /// The same arrays, in this recipe's types and with C in its place.
  Gemm read(const Gemm& gemm) const;
};

/// The flags for an order, each after a space.
std::string format_as(const GemmOrder& order);

struct SearchOptions {
  std::vector<Profile> profiles;
  std::optional<std::string> path;             // every one if absent
  std::optional<std::uint32_t> instruction_k;  // likewise
  GemmOrder order;                             // what is absent here is searched for
  bool any_accumulator = false;                // not only the Gemm's
  bool may_be_tf32 = false;                    // f32 operands, which libraries may take so
  unsigned threads = 0;

  bool tries_tf32(MulAddTypes types) const {
    return may_be_tf32 && types.a == Type::f32 && types.b == Type::f32;
  }
};

/// One recipe for each rule of the profiles that fits the operands, with the options' order.
std::vector<Recipe> distinct_rules(const Gemm& gemm, const SearchOptions& options);

/// The orders that libraries use for such a product, the simplest first. All have what `given` has.
std::vector<GemmOrder> library_orders(const Gemm& gemm, Type result, const GemmOrder& given);

/// False for an order that no library uses with the rule, or that is a simpler one in disguise.
bool is_worth_trying(const Recipe& rule, const GemmOrder& order, const GemmOrder& given,
                     const Gemm& gemm);

}  // namespace coopref
