// Values while an instruction is lowered. Computing with them emits the machine's steps.
#pragma once

#include "emulator/ptx/units/steps.h"

namespace coopref::ptx {

class Builder;

/// 32 bits in a register, or known beforehand.
struct Half {
  Register at = 0;
  std::optional<Word> known;
};

/// Up to 64 bits. The halves need not be neighbours, so splitting and joining them is free.
struct Value {
  Builder* builder = nullptr;
  std::uint32_t width = 0;
  std::array<Half, 2> halves{};

  Bits mask() const { return simt::first_lanes(width); }
  std::optional<Bits> known() const;
  /// A constant of the same width.
  Value like(Bits bits) const;
  Value low() const { return {builder, std::min(width, 32U), {halves[0]}}; }
  Value high() const { return {builder, 32, {halves[1]}}; }
  /// Puts it into registers, if it is not there.
  Scalar scalar() const;
};

/// What is known beforehand is computed at once.
Value compute(const ScalarFunction& function, std::initializer_list<Value> operands);
/// A function that the machine lacks.
Value evaluate(std::function<Bits(const ScalarOperands&)> function, std::uint32_t width,
               std::initializer_list<Value> operands);

// Integers. Each has a value for all operands, except the divisions.
Value apply(ScalarOp op, const Value& x, const Value& y = {});
Value select(const Value& condition, const Value& yes, const Value& no);
Value less(const Value& x, const Value& y, bool is_signed = false);
/// Cuts it, or extends it.
Value resized(const Value& x, std::uint32_t width, bool is_signed = false);
/// So many bits from `offset` on, as a value of that width.
Value field(const Value& x, std::uint32_t offset, std::uint32_t width);
Value joined(const Value& low, const Value& high);
/// A count beyond the width shifts all bits out.
Value shifted_left(const Value& x, const Value& count);
Value shifted_right(const Value& x, const Value& count, bool is_signed = false);

inline Value operator~(const Value& x) { return apply(ScalarOp::bit_xor, x, x.like(~Bits{0})); }
inline Value operator-(const Value& x) { return apply(ScalarOp::isubtract, x.like(0), x); }
inline Value operator&(const Value& x, const Value& y) { return apply(ScalarOp::bit_and, x, y); }
inline Value operator|(const Value& x, const Value& y) { return apply(ScalarOp::bit_or, x, y); }
inline Value operator^(const Value& x, const Value& y) { return apply(ScalarOp::bit_xor, x, y); }
inline Value operator+(const Value& x, const Value& y) { return apply(ScalarOp::iadd, x, y); }
inline Value operator-(const Value& x, const Value& y) { return apply(ScalarOp::isubtract, x, y); }
inline Value operator*(const Value& x, const Value& y) { return apply(ScalarOp::imultiply, x, y); }
inline Value operator&(const Value& x, Bits y) { return x & x.like(y); }
inline Value operator+(const Value& x, Bits y) { return x + x.like(y); }
Value operator<<(const Value& x, std::uint32_t count);
Value operator>>(const Value& x, std::uint32_t count);
inline Value equal(const Value& x, const Value& y) { return apply(ScalarOp::iequal, x, y); }
inline Value equal(const Value& x, Bits y) { return equal(x, x.like(y)); }
inline Value is_negative(const Value& x) { return field(x, x.width - 1, 1); }

}  // namespace coopref::ptx
