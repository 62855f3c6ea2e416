// Float instructions as the profile's compiler spells them: its formulas, and its fused products.
#pragma once

#include "emulator/spirv/builder.h"

namespace coopref::spirv {

/// Must follow the execution modes, and precede the functions.
void plan_contractions(Builder& builder);

/// Empty if the profile has no formula of the function for the present instruction.
std::optional<Value> emit_by_formula(Builder& builder, FormulaFunction function,
                                     const std::vector<Value>& operands);
std::optional<Value> emit_dot_by_formula(Builder& builder, const Value& x, const Value& y);

/// Keeps the factors of a product of cooperative matrices, if a sum will fuse them.
void keep_matrix_factors(Builder& builder, const Instruction& product);

/// A sum that takes in a product: its two factors and the addend.
struct FusedSum {
  std::vector<Value> operands;
  std::vector<std::size_t> negated;  // among the operands
};
std::optional<FusedSum> as_fused_sum(Builder& builder, const Instruction& sum);

}  // namespace coopref::spirv
