#include "emulator/numeric/function_unit.h"

#include "emulator/numeric/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emulator/numeric/function_unit.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each target
#include <hwy/highway.h>

#include "emulator/numeric/kernels/function_unit-inl.h"

#if HWY_ONCE
namespace coopref {

HWY_EXPORT(approximate_each);

bool FunctionUnit::offers(Approximation function, Type type) {
  return type == Type::f32 || type == Type::f16 ||
         (type == Type::bf16 &&
          (function == Approximation::ex2 || function == Approximation::tanh));
}

void FunctionUnit::apply(Approximation function, std::span<Bits> values) const {
  HWY_DYNAMIC_DISPATCH(approximate_each)(*this, function, false, values);
}

void FunctionUnit::apply(Approximation function, Type type, std::span<Bits> values) const {
  if (type == Type::f32) return apply(function, values);
  // An angle is turned into revolutions in its own type.
  const bool is_angle = function == Approximation::sin || function == Approximation::cos;
  const double factor = is_angle ? to_double(type, from_double(type, revolutions_per_radian)) : 1;
  for (Bits& value : values) {
    const Bits scaled = from_double(type, to_double(type, value) * factor);
    value = from_double(Type::f32, to_double(type, scaled));
  }
  HWY_DYNAMIC_DISPATCH(approximate_each)(*this, function, true, values);
  // The result is cut, not rounded, but one beyond the type's exponents is infinite.
  const double too_large = power_of_two(format_of(type).max_exponent() + 1);
  for (Bits& value : values) {
    const double wide = to_double(Type::f32, value);
    value = from_double(
        type, wide, std::abs(wide) >= too_large ? Rounding::nearest_even : Rounding::toward_zero);
  }
}

}  // namespace coopref
#endif
