#include "emulator/ptx/lowering/rounding.h"

#include <cfenv>
#include <cmath>

namespace coopref::ptx {
namespace {

bool rounds_away(Direction direction, bool negative) {
  return direction == (negative ? Direction::down : Direction::up);
}

Bits rounded_to(Type type, double value, Direction direction) {
  if (direction == Direction::nearest) return from_double(type, value);
  const Bits cut = from_double(type, value, Rounding::toward_zero);
  const bool is_exact = std::isnan(value) || to_double(type, cut) == value;
  return cut + (!is_exact && rounds_away(direction, value < 0));
}

Bits flushed_if(const ScalarType& type, Bits bits) {
  const bool is_tiny =
      std::abs(to_double(type.format, bits)) < power_of_two(format_of(type.format).min_exponent());
  return type.flush && is_tiny ? bits & format_of(type.format).sign_bit() : bits;
}

/// Rounding twice in one direction is the same as rounding once, so doubles serve all formats.
double directed(ScalarOp op, Direction direction, const std::array<double, 3>& operands) {
  using enum ScalarOp;
  // The compiler may not move what is volatile across the changes of mode.
  const volatile double x = operands[0], y = operands[1], z = operands[2];
  std::fesetround(direction == Direction::zero   ? FE_TOWARDZERO
                  : direction == Direction::down ? FE_DOWNWARD
                                                 : FE_UPWARD);
  const volatile double result = op == fadd        ? x + y
                                 : op == fsubtract ? x - y
                                 : op == fmultiply ? x * y
                                 : op == fdivide   ? x / y
                                 : op == sqrt      ? std::sqrt(x)
                                 : op == fma       ? std::fma(x, y, z)
                                                   : x;
  std::fesetround(FE_TONEAREST);
  return result;
}

/// As an H100 has it: a NaN operand becomes quiet, and keeps its sign and the top of its payload.
Bits nan_with_payload(const ScalarFunction& function, const ScalarOperands& operands) {
  const Format &from = format_of(function.from.format), &to = format_of(function.to.format);
  const Bits quiet = from_double(function.to.format, INFINITY) | Bits{1} << (to.fraction_bits - 1);
  for (const std::size_t i :
       function.op == ScalarOp::fdivide ? std::array{0, 1, 2} : std::array{1, 2, 0}) {
    if (i >= arity(function.op) || !std::isnan(to_double(function.from.format, operands[i])))
      continue;
    const Bits payload = operands[i] << (64 - from.fraction_bits) >> (64 - to.fraction_bits);
    return quiet | payload | ((operands[i] & from.sign_bit()) != 0 ? to.sign_bit() : 0);
  }
  return quiet | to.sign_bit();
}

}  // namespace

Bits float_result(const ScalarFunction& function, Direction direction,
                  const ScalarOperands& operands) {
  const ScalarType &from = function.from, &to = function.to;
  Bits result = 0;
  if (direction == Direction::nearest) {
    result = function.bits(operands);
  } else {
    std::array<double, 3> values{};
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = to_double(from.format, flushed_if(from, operands[i]));
    result =
        flushed_if(to, rounded_to(to.format, directed(function.op, direction, values), direction));
  }
  const bool has_payloads = from.format == Type::f64 || to.format == Type::f64;
  return has_payloads && std::isnan(to_double(to.format, result))
             ? nan_with_payload(function, operands)
             : result;
}

Bits integer_to_float(const ScalarType& from, bool is_signed, Type to, Direction direction,
                      Bits bits) {
  const bool negative = is_signed && from.signed_value(bits) < 0;
  const Bits magnitude = negative ? -static_cast<Bits>(from.signed_value(bits)) : bits;
  const int dropped =
      std::max(static_cast<int>(std::bit_width(magnitude)) - format_of(to).fraction_bits - 1, 0);
  const Bits kept = magnitude >> dropped;
  const bool goes_on = kept << dropped != magnitude && rounds_away(direction, negative);
  const double value = std::ldexp(static_cast<double>(kept + goes_on), dropped);
  return rounded_to(to, negative ? -value : value, direction);
}

Bits float_to_integer(const ScalarType& from, std::uint32_t width, bool is_signed,
                      Direction direction, Bits bits) {
  const double x = to_double(from.format, flushed_if(from, bits));
  const Bits top = Bits{1} << (width - 1);
  if (std::isnan(x)) return from.format == Type::f64 || width == 64 ? top : 0;
  const double whole = direction == Direction::nearest ? std::nearbyint(x)
                       : direction == Direction::zero  ? std::trunc(x)
                       : direction == Direction::down  ? std::floor(x)
                                                       : std::ceil(x);
  const double end = power_of_two(static_cast<int>(width) - is_signed);
  if (whole >= end) return is_signed ? top - 1 : 2 * top - 1;
  if (whole < (is_signed ? -end : 0)) return is_signed ? top : 0;
  return is_signed ? static_cast<Bits>(static_cast<std::int64_t>(whole)) : static_cast<Bits>(whole);
}

}  // namespace coopref::ptx
