// The bits that each scalar operation gives. Cases, matrices and shaders all compute with these.
#pragma once

#include <array>
#include <optional>

#include "emulator/matrix/rule.h"
#include "emulator/profiles/profile.h"

namespace coopref {

/// A prefix tells how an operation reads its operands: as unsigned or signed integers, as either
/// (i), or as floats. Truth values are integers of one bit.
enum class ScalarOp : std::uint8_t {
  // clang-format off
  // Moves of bits.
  bit_not, bit_and, bit_or, bit_xor, select, zero_extend, sign_extend, bit_reverse,
  shift_left, ushift_right, sshift_right,  // by a count
  uextract, sextract,                      // base, offset, count
  insert,                                  // base, field, offset, count
  // Integers.
  inegate, iadd, isubtract, imultiply, udivide, sdivide, uremainder, sremainder, smodulo,
  ucarry, uhigh_product, shigh_product, usaturating_add, ssaturating_add,
  iequal, inot_equal, uless, sless, uless_equal, sless_equal,
  sabs, ssign, umin, smin, umax, smax, uclamp, sclamp, bit_count, lowest_bit, uhighest_bit,
  shighest_bit,
  // Conversions. Those "by rule" round and flush as the profile's conversion does.
  float_to_unsigned, float_to_signed, unsigned_to_float, signed_to_float, float_to_float,
  convert_by_rule, quantize_to_f16,
  // Floats. A comparison is false if an operand is NaN, unless it starts with "not".
  fnegate, fadd, fsubtract, fmultiply, fdivide, fremainder, fmodulo, fma,
  is_nan, is_infinite, fequal, fless, fless_equal, fless_greater,
  fnot_equal, fnot_less, fnot_less_equal, fnot_less_greater,
  round_even, truncate, floor, ceil, fract, fabs, fsign, step, fmin, fmax, fclamp,
  signed_fraction, significand, exponent, scale,
  by_function_unit,
  // Devices approximate the rest. Here they are computed in double precision and rounded once.
  radians, degrees, sin, cos, tan, asin, acos, atan, atan2, sinh, cosh, tanh, asinh, acosh, atanh,
  pow, exp, exp2, log, log2, sqrt, inverse_sqrt, mix, smooth_step,
  // clang-format on
};

constexpr bool moves_bits(ScalarOp op) { return op < ScalarOp::inegate; }
constexpr bool is_approximate(ScalarOp op) { return op >= ScalarOp::radians; }
/// The number of operands.
std::size_t arity(ScalarOp op);

/// A type of scalars, with what a program and a profile ask of it.
struct ScalarType {
  Type format = Type::u32;  // 64-bit integers have none, and move as f64 does
  std::uint32_t width = 32;
  bool flush = false;  // subnormals
  Rounding rounding = Rounding::nearest_even;
  bool saturate = false;

  static ScalarType of(Type format) {
    return {format, static_cast<std::uint32_t>(format_of(format).width)};
  }
  Bits mask() const { return ~Bits{0} >> (64 - width); }
  std::int64_t signed_value(Bits bits) const {
    return static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width);
  }
};

using ScalarOperands = std::array<Bits, 4>;

/// The operands of up to 64 applications of one function, and room for the results.
struct ScalarBatch {
  static constexpr std::uint32_t capacity = 64;

  std::uint32_t count;
  std::array<const Bits*, 4> in;
  Bits* out;
  std::uint64_t without_value = 0;  // a bit for each result that has bits, but no meaning
};

struct ScalarFunction {
  ScalarOp op;
  ScalarType from, to;                   // of the first operand, and of the result
  const ConversionRule* rule = nullptr;  // for convert_by_rule

  // A program may promise more than an operation needs. Where it errs, the result has no value.
  bool no_signed_wrap = false, no_unsigned_wrap = false;
  bool no_negative_operands = false;

  // For by_function_unit.
  Approximation approximation = Approximation::rcp;
  const FunctionUnit* unit = nullptr;

  void operator()(ScalarBatch& batch) const;
  /// Empty where the result has no value; `bits` gives what it holds even then.
  std::optional<Bits> value(const ScalarOperands& operands) const;
  Bits bits(const ScalarOperands& operands) const;

  /// For operands that give no value: the rule that they break, unless the result is merely
  /// undefined.
  std::optional<Breach> breach(const ScalarOperands& operands) const;

  /// The bits of the result that depend on these bits of the operands. Moves of bits are followed
  /// bit by bit; anything else spreads one bit to all.
  Bits spread(const ScalarOperands& operands, const ScalarOperands& marked) const;
};

/// For a function of scalars: the operation that computes it where no profile spells it.
ScalarOp operation_of(FormulaFunction function);
/// The name under which a profile may spell the operation.
std::optional<FormulaFunction> spelt_as(ScalarOp op);

/// For a step that computes something.
ScalarFunction function_for(const Profile& profile, const Formula::Step& step, ScalarType from,
                            ScalarType to);

/// `keeps_payload` is false for a NaN that was computed, whose bits no one promises.
Bits convert_by_rule(const ConversionRule& rule, Type from, Type to, Bits bits, bool saturate,
                     bool keeps_payload = true);

}  // namespace coopref
