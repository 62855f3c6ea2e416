// Float instructions as the profile's compiler spells them: its formulas, and its fused products.
#pragma once

#include "emulator/spirv/builder.h"

namespace coopref::spirv {

/// Must follow the execution modes, and precede the functions.
void plan_contractions(Builder& builder);

/// Empty if the profile does not know how the function is spelt for the present instruction.
std::optional<Value> emit_spelt(Builder& builder, Spelt function,
                                const std::vector<Value>& operands);
std::optional<Value> emit_spelt_dot(Builder& builder, const Value& x, const Value& y);

}  // namespace coopref::spirv
