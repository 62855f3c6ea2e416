// Arithmetic and conversion on single elements, for matrices and scalar expressions alike.
#pragma once

#include "emulator/matrix/context.h"
#include "emulator/matrix/element.h"

namespace coopref {

enum class Operator : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  // Matrices have only the four above.
  minimum,
  maximum,
  less,  // comparisons give a u32, 0 or 1
  equal,
  // Integers only.
  remainder,  // with the sign of the dividend
  bit_and,
  bit_or,
  bit_xor,
  shift_left,  // by the count modulo the width
  shift_right,
};
constexpr auto names(Operator) {
  return name_list("add", "subtract", "multiply", "divide", "minimum", "maximum", "less", "equal",
                   "remainder", "and", "or", "xor", "shift-left", "shift-right");
}

constexpr bool is_comparison(Operator op) { return op == Operator::less || op == Operator::equal; }

/// bf16, tf32 and the narrow floats can only be moved, converted and multiplied as matrices.
constexpr bool has_arithmetic(Type type) {
  return !is_float(type) || type == Type::f16 || type == Type::f32 || type == Type::f64;
}

Element apply(Context& context, Operator op, Type type, const Element& x, const Element& y);

Element negate(Context& context, Type type, const Element& x);

/// As the profile's compiler spells the function in a generated shader. The run then relies on the
/// profile, since the specifications give such a function only an error bound.
Element approximate(Context& context, FormulaFunction function, Type type,
                    std::span<const Element> operands);

/// With `saturate`, what lies beyond the range of an 8-bit float becomes its largest value.
Element convert(Context& context, Type from, Type to, const Element& x, bool saturate = false);

/// The tolerance of bits that are read as another type than they were computed in.
Tolerance reinterpreted(Context& context, const Tolerance& tolerance);

}  // namespace coopref
