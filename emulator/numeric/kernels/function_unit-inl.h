// The approximate functions on f32 bits. Every step in double precision is exact, so the caller's
// rounding mode plays no part.
#if defined(COOPREF_FUNCTION_UNIT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COOPREF_FUNCTION_UNIT_INL_H
#undef COOPREF_FUNCTION_UNIT_INL_H
#else
#define COOPREF_FUNCTION_UNIT_INL_H
#endif

#include <hwy/highway.h>

#include "emulator/numeric/function_unit.h"

HWY_BEFORE_NAMESPACE();
namespace coopref::HWY_NAMESPACE {
namespace function_unit {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<double> reals;
constexpr hn::RebindToSigned<decltype(reals)> integers;
using Reals = hn::Vec<decltype(reals)>;
using Integers = hn::Vec<decltype(integers)>;
using Truths = hn::Mask<decltype(integers)>;

constexpr std::int64_t sign_bit = 0x80000000, one = 0x3f800000, infinity = 0x7f800000,
                       nan = 0x7fffffff, fraction_mask = 0x7fffff;
constexpr int offset_bits = 17;    // of the place within a segment
constexpr int wider_by = 52 - 23;  // the fraction of a double, against that of an f32
constexpr int bias_gap = 1023 - 127;

HWY_INLINE Integers all(std::int64_t value) { return hn::Set(integers, value); }
HWY_INLINE Truths has(Integers x, std::int64_t bit) { return hn::TestBit(x, all(bit)); }

struct Operand {
  HWY_INLINE explicit Operand(Integers given)
      : bits(given),
        sign(hn::And(bits, all(sign_bit))),
        magnitude(hn::Xor(bits, sign)),
        exponent(hn::Sub(hn::ShiftRight<23>(magnitude), all(127))),
        fraction(hn::And(bits, all(fraction_mask))) {}

  HWY_INLINE Truths is_zero() const { return hn::Le(magnitude, all(fraction_mask)); }
  HWY_INLINE Truths is_infinite() const { return hn::Eq(magnitude, all(infinity)); }
  /// The magnitude. A subnormal stays tiny, and an infinity huge.
  HWY_INLINE Reals real() const {
    const Integers rebiased = hn::Add(magnitude, all(std::int64_t{bias_gap} << 23));
    return hn::BitCast(reals, hn::ShiftLeft<wider_by>(rebiased));
  }

  Integers bits, sign, magnitude, exponent, fraction;
};

/// x * x / 2^19, as a squarer gives it that forms each product of two bits once, at twice its
/// weight, and has no adders for weights below 2^19.
HWY_INLINE Integers truncated_square(Integers x) {
  Integers sum = hn::Zero(integers);
  HWY_UNROLL(7)
  for (int bit = 10; bit < offset_bits; ++bit) {
    const Integers lower = hn::ShiftRightSame(hn::And(x, all((1 << bit) - 1)), 18 - bit);
    const Integers row = hn::Add(lower, all(1 << (2 * bit - 19)));
    sum = hn::Add(sum, hn::IfThenElseZero(has(x, 1 << bit), row));
  }
  return sum;
}

/// `place` holds the number of a segment above the offset within it.
HWY_INLINE Reals interpolate(const QuadraticTable& table, Integers place) {
  const Integers segment = hn::ShiftRight<offset_bits>(place);
  const Integers offset = hn::And(place, all((1 << offset_bits) - 1));
  const Reals line =
      hn::MulAdd(hn::GatherIndex(reals, table.linear.data(), segment), hn::ConvertTo(reals, offset),
                 hn::GatherIndex(reals, table.constant.data(), segment));
  return hn::MulAdd(hn::GatherIndex(reals, table.quadratic.data(), segment),
                    hn::ConvertTo(reals, truncated_square(offset)), line);
}

/// The f32 bits of sum * 2^scale, cut toward zero. What lies below the normal numbers is zero.
HWY_INLINE Integers normalized(Reals sum, Integers scale) {
  const Integers bits = hn::Add(hn::ShiftRight<wider_by>(hn::BitCast(integers, sum)),
                                hn::ShiftLeft<23>(hn::Sub(scale, all(bias_gap))));
  return hn::IfThenZeroElse(hn::Le(bits, all(fraction_mask)), hn::Min(bits, all(infinity)));
}

/// For a function that has no value below zero.
HWY_INLINE Integers with_ends(const Operand& x, Integers at_zero, std::int64_t at_infinity,
                              Integers between) {
  const Integers positive = hn::IfThenElse(x.is_infinite(), all(at_infinity), between);
  return hn::IfThenElse(x.is_zero(), at_zero,
                        hn::IfThenElse(has(x.bits, sign_bit), all(nan), positive));
}

HWY_INLINE Integers rcp(const FunctionUnit& unit, const Operand& x) {
  const Integers y = normalized(interpolate(unit.rcp, hn::ShiftLeft<1>(x.fraction)),
                                hn::Sub(all(-40), x.exponent));
  return hn::Or(x.sign, hn::IfThenElse(x.is_zero(), all(infinity), y));
}

/// The tables of both roots span [1, 4).
HWY_INLINE Integers place_of_root(const Operand& x) {
  return hn::Or(hn::ShiftLeft<23>(hn::And(x.exponent, all(1))), x.fraction);
}

HWY_INLINE Integers rsqrt(const FunctionUnit& unit, const Operand& x) {
  // The table falls short of 1, but powers of four are exact.
  const Integers place = place_of_root(x);
  const Reals sum = hn::IfThenElse(hn::RebindMask(reals, hn::Eq(place, all(0))),
                                   hn::Set(reals, 0x1p40), interpolate(unit.rsqrt, place));
  return with_ends(x, hn::Or(x.sign, all(infinity)), 0,
                   normalized(sum, hn::Sub(all(-40), hn::ShiftRight<1>(x.exponent))));
}

HWY_INLINE Integers sqrt(const FunctionUnit& unit, const Operand& x) {
  return with_ends(x, x.sign, infinity,
                   normalized(interpolate(unit.sqrt, place_of_root(x)),
                              hn::Add(all(-40), hn::ShiftRight<1>(x.exponent))));
}

HWY_INLINE Integers ex2(const FunctionUnit& unit, const Operand& x) {
  // The operand is cut to 23 bits after the point. Negating it is a complement, unless it is whole.
  const Reals bounded = hn::Min(x.real(), hn::Set(reals, 512));
  const Integers cut = hn::ConvertTo(integers, hn::Mul(bounded, hn::Set(reals, 0x1p23)));
  const Truths is_whole = hn::Eq(hn::And(cut, all(fraction_mask)), all(0));
  const Integers fixed = hn::IfThenElse(has(x.bits, sign_bit),
                                        hn::IfThenElse(is_whole, hn::Neg(cut), hn::Not(cut)), cut);
  return normalized(interpolate(unit.ex2, hn::And(fixed, all(fraction_mask))),
                    hn::Add(hn::ShiftRight<23>(fixed), all(-39)));
}

HWY_INLINE Integers lg2(const FunctionUnit& unit, const Operand& x) {
  // The sum has 36 bits after the point. The magnitude of a negative one is its complement.
  const Integers part = hn::ConvertTo(integers, interpolate(unit.lg2, x.fraction));
  const Integers fixed = hn::Add(hn::ShiftLeft<36>(x.exponent), hn::ShiftRight<2>(part));
  const Integers negative = hn::BroadcastSignBit(fixed);
  const Integers y = hn::Or(hn::And(negative, all(sign_bit)),
                            normalized(hn::ConvertTo(reals, hn::Xor(fixed, negative)), all(-36)));
  return with_ends(x, all(sign_bit | infinity), infinity,
                   hn::IfThenZeroElse(hn::Eq(x.bits, all(one)), y));
}

/// The sine, or the cosine, of an angle that `factor` turns into revolutions.
HWY_INLINE Integers sine(const FunctionUnit& unit, const Operand& x, double factor, bool cosine) {
  // The product is cut to an f32, and then to 25 bits after the point.
  const Integers product = hn::BitCast(integers, hn::Mul(x.real(), hn::Set(reals, factor)));
  const Reals turns = hn::BitCast(reals, hn::And(product, all(-(1 << wider_by))));
  const Reals last_turn = hn::Mul(hn::Sub(turns, hn::Floor(turns)), hn::Set(reals, 0x1p25));
  const Integers angle = hn::Add(hn::ConvertTo(integers, last_turn), all(cosine ? 1 << 23 : 0));
  // The table spans the first quadrant; the second and the fourth run through it backwards.
  const Integers place =
      hn::And(hn::IfThenElse(has(angle, 1 << 23), hn::Not(angle), angle), all(fraction_mask));
  const Integers sign =
      hn::Xor(hn::IfThenElseZero(has(angle, 1 << 24), all(sign_bit)), cosine ? all(0) : x.sign);
  return hn::IfThenElse(x.is_infinite(), all(nan),
                        hn::Or(sign, normalized(interpolate(unit.sin, place), all(-39))));
}

HWY_INLINE Integers tanh(const FunctionUnit& unit, const Operand& x) {
  // By exponent: the binary logarithm of the number of its segments, and the first of them.
  constexpr std::int64_t lowest = -8, highest = 2;
  static constexpr std::int64_t splits[] = {0, 0, 0, 1, 1, 2, 2, 2, 3, 4, 3};
  static constexpr std::int64_t firsts[] = {0, 1, 2, 3, 5, 7, 11, 15, 19, 27, 43};
  const Integers row = hn::Sub(hn::Clamp(x.exponent, all(lowest), all(highest)), all(lowest));
  const Integers unused = hn::Sub(all(23 - offset_bits), hn::GatherIndex(integers, splits, row));
  const Integers place = hn::Add(hn::ShiftLeft<offset_bits>(hn::GatherIndex(integers, firsts, row)),
                                 hn::Shr(x.fraction, unused));
  const Integers y = hn::IfThenElse(hn::Gt(x.exponent, all(highest)), all(one),
                                    normalized(interpolate(unit.tanh, place), all(-40)));
  return hn::IfThenElse(hn::Lt(x.exponent, all(lowest)), x.bits, hn::Or(x.sign, y));
}

HWY_INLINE Integers value_of(const FunctionUnit& unit, Approximation function, bool in_revolutions,
                             const Operand& x) {
  // clang-format off
  switch (function) {
    case Approximation::rcp: return rcp(unit, x);
    case Approximation::rsqrt: return rsqrt(unit, x);
    case Approximation::sqrt: return sqrt(unit, x);
    case Approximation::ex2: return ex2(unit, x);
    case Approximation::lg2: return lg2(unit, x);
    case Approximation::tanh: return tanh(unit, x);
    case Approximation::sin:
    case Approximation::cos: break;
  }
  // clang-format on
  return sine(unit, x, in_revolutions ? 1 : revolutions_per_radian, function == Approximation::cos);
}

}  // namespace function_unit

inline void approximate_each(const FunctionUnit& unit, Approximation function, bool in_revolutions,
                             std::span<Bits> values) {
  using namespace function_unit;
  auto* data = reinterpret_cast<std::int64_t*>(values.data());
  for (std::size_t at = 0; at < values.size(); at += hn::Lanes(integers)) {
    const Operand x(hn::LoadN(integers, data + at, values.size() - at));
    const Integers y = hn::IfThenElse(hn::Gt(x.magnitude, all(infinity)), all(function_unit::nan),
                                      value_of(unit, function, in_revolutions, x));
    hn::StoreN(y, integers, data + at, values.size() - at);
  }
}

}  // namespace coopref::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
