// The common scalar functions, on vectors. They only hasten what ScalarFunction defines, and a test
// holds each against it.
#if defined(COOPREF_SIMT_ROW_FUNCTIONS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COOPREF_SIMT_ROW_FUNCTIONS_INL_H
#undef COOPREF_SIMT_ROW_FUNCTIONS_INL_H
#else
#define COOPREF_SIMT_ROW_FUNCTIONS_INL_H
#endif

#include <hwy/highway.h>

#include "emulator/simt/row_kernels.h"

HWY_BEFORE_NAMESPACE();
namespace coopref::simt::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::CappedTag<Word, 16> words;
inline constexpr hn::CappedTag<std::int32_t, 16> integers;
inline constexpr hn::CappedTag<float, 16> floats;
inline constexpr std::uint32_t step = hn::MaxLanes(words);

using Words = hn::Vec<decltype(words)>;
using Integers = hn::Vec<decltype(integers)>;
using Floats = hn::Vec<decltype(floats)>;
using Truths = hn::Mask<decltype(words)>;

HWY_INLINE Words read(const Word* from) { return hn::LoadU(words, from); }
HWY_INLINE Words all(Word value) { return hn::Set(words, value); }

template <class M>
HWY_INLINE Words truth(M holds) {
  return hn::IfThenElseZero(hn::RebindMask(words, holds), all(1));
}

/// The signed value of the low `width` bits.
HWY_INLINE Integers extended(Words x, Word width) {
  const int spare = static_cast<int>(32 - width);
  return hn::ShiftRightSame(hn::BitCast(integers, hn::ShiftLeftSame(x, spare)), spare);
}

constexpr bool is_among(ScalarOp op, auto... others) { return ((op == others) || ...); }

template <ScalarOp Op>
struct OnIntegers {
  using enum ScalarOp;
  static constexpr bool shifts = is_among(Op, shift_left, ushift_right, sshift_right);
  static constexpr bool extracts = is_among(Op, uextract, sextract);
  static constexpr bool divides = Op >= udivide && Op <= smodulo;
  static constexpr bool is_partial = shifts || extracts || divides;

  const RowOperation operation;

  HWY_INLINE Truths admits(Words x, Words y, Words z) const {
    const Words width = all(operation.width);
    if constexpr (shifts) return hn::Lt(y, width);
    if constexpr (extracts) {
      return hn::And(hn::Lt(y, width), hn::Lt(hn::Sub(z, all(1)), hn::Sub(width, y)));
    }
    // All kinds of division agree on operands without a sign.
    const Words sign = all(Word{1} << (operation.width - 1));
    return hn::And(hn::Ne(y, all(0)), hn::Lt(hn::Or(x, y), sign));
  }

  HWY_INLINE Words operator()(Words x, Words y, Words z) const {
    return hn::And(hn::BitCast(words, value(x, y, z)), all(operation.mask));
  }

  HWY_INLINE auto value(Words x, Words y, Words z) const {
    const Integers sx = extended(x, operation.width), sy = extended(y, operation.width);
    const Words count = hn::And(y, all(31));
    // clang-format off
    if constexpr (Op == bit_not) return hn::Not(x);
    if constexpr (Op == bit_and) return hn::And(x, y);
    if constexpr (Op == bit_or) return hn::Or(x, y);
    if constexpr (Op == bit_xor) return hn::Xor(x, y);
    if constexpr (Op == select) return hn::IfThenElse(hn::Eq(x, all(0)), z, y);
    if constexpr (Op == zero_extend) return x;
    if constexpr (Op == sign_extend) return sx;
    if constexpr (Op == shift_left) return hn::Shl(x, count);
    if constexpr (Op == ushift_right) return hn::Shr(x, count);
    if constexpr (Op == sshift_right) return hn::Shr(sx, hn::BitCast(integers, count));
    if constexpr (Op == inegate) return hn::Sub(all(0), x);
    if constexpr (Op == iadd) return hn::Add(x, y);
    if constexpr (Op == isubtract) return hn::Sub(x, y);
    if constexpr (Op == imultiply) return hn::Mul(x, y);
    if constexpr (Op == iequal) return truth(hn::Eq(x, y));
    if constexpr (Op == inot_equal) return truth(hn::Ne(x, y));
    if constexpr (Op == uless) return truth(hn::Lt(x, y));
    if constexpr (Op == sless) return truth(hn::Lt(sx, sy));
    if constexpr (Op == uless_equal) return truth(hn::Le(x, y));
    if constexpr (Op == sless_equal) return truth(hn::Le(sx, sy));
    if constexpr (Op == umin) return hn::Min(x, y);
    if constexpr (Op == smin) return hn::Min(sx, sy);
    if constexpr (Op == umax) return hn::Max(x, y);
    if constexpr (Op == smax) return hn::Max(sx, sy);
    // clang-format on
    if constexpr (extracts) {
      const Words unused = hn::And(hn::Sub(all(32), z), all(31));
      const Words top = hn::Shl(hn::Shr(x, count), unused);
      if constexpr (Op == uextract) return hn::Shr(top, unused);
      if constexpr (Op == sextract) {
        return hn::Shr(hn::BitCast(integers, top), hn::BitCast(integers, unused));
      }
    }
    if constexpr (divides) {
      const Words quotient = hn::Div(x, hn::Max(y, all(1)));
      return Op == udivide || Op == sdivide ? quotient : hn::Sub(x, hn::Mul(quotient, y));
    }
  }
};

/// A sum or a product of 32 bits that promises not to wrap.
template <ScalarOp Op>
struct WithoutWrap : OnIntegers<Op> {
  static constexpr bool is_partial = true;

  HWY_INLINE Truths admits(Words x, Words y, Words) const {
    if constexpr (Op == ScalarOp::iadd) return hn::Lt(hn::Or(x, y), all(1U << 30));
    return hn::And(hn::Eq(hn::MulHigh(x, y), all(0)), hn::Lt(hn::Mul(x, y), all(1U << 31)));
  }
};

struct Pair {
  Words low, high;
};

template <ScalarOp Op>
HWY_INLINE Pair on_pairs(Pair x, Pair y) {
  if constexpr (Op == ScalarOp::zero_extend) return {x.low, all(0)};
  if constexpr (Op == ScalarOp::sign_extend) {
    return {x.low, hn::BitCast(words, hn::BroadcastSignBit(hn::BitCast(integers, x.low)))};
  }
  if constexpr (Op == ScalarOp::iadd) {
    const Words low = hn::Add(x.low, y.low);
    return {low, hn::Add(hn::Add(x.high, y.high), truth(hn::Lt(low, y.low)))};
  }
  const Words crossed = hn::Add(hn::Mul(x.low, y.high), hn::Mul(x.high, y.low));
  return {hn::Mul(x.low, y.low), hn::Add(hn::MulHigh(x.low, y.low), crossed)};
}

struct Single {
  static HWY_INLINE Floats decode(Words bits) { return hn::BitCast(floats, bits); }
  static HWY_INLINE Words encode(Floats x) {
    return hn::IfThenElse(hn::RebindMask(words, hn::IsNaN(x)), all(0x7FFFFFFF),
                          hn::BitCast(words, x));
  }
};

/// Subnormal operands and results count as zero.
struct FlushedSingle {
  static HWY_INLINE Words flushed(Words bits) {
    return hn::IfThenElse(hn::Eq(hn::And(bits, all(0x7F800000)), all(0)),
                          hn::And(bits, all(0x80000000)), bits);
  }
  static HWY_INLINE Floats decode(Words bits) { return Single::decode(flushed(bits)); }
  static HWY_INLINE Words encode(Floats x) { return flushed(Single::encode(x)); }
};

/// An f32 has over twice the digits, so that rounding to it first changes no result.
struct Half {
  static constexpr hn::Rebind<std::uint16_t, decltype(words)> shorts{};
  static constexpr hn::Rebind<hwy::float16_t, decltype(words)> halves{};

  static HWY_INLINE Floats decode(Words bits) {
    return hn::PromoteTo(floats, hn::BitCast(halves, hn::TruncateTo(shorts, bits)));
  }
  static HWY_INLINE Words encode(Floats x) {
    return hn::IfThenElse(hn::RebindMask(words, hn::IsNaN(x)), all(0x7FFF),
                          hn::PromoteTo(words, hn::BitCast(shorts, hn::DemoteTo(halves, x))));
  }
};

/// A NaN loses, and -0 is less than +0.
HWY_INLINE Floats minimum(Floats x, Floats y) {
  const Floats lesser = hn::IfThenElse(hn::Or(hn::IsNaN(x), hn::Lt(y, x)), y, x);
  return hn::IfThenElse(hn::Eq(x, y), hn::Or(x, y), lesser);
}
HWY_INLINE Floats maximum(Floats x, Floats y) { return hn::Neg(minimum(hn::Neg(x), hn::Neg(y))); }

/// The sum with its last bit set if it is inexact, so that it can be rounded again.
HWY_INLINE Floats odd_sum(Floats x, Floats y) {
  const Floats sum = hn::Add(x, y), part = hn::Sub(sum, x);
  const Floats error = hn::Add(hn::Sub(x, hn::Sub(sum, part)), hn::Sub(y, part));
  const Words bits = hn::BitCast(words, sum);
  const Words overshoots = hn::ShiftRight<31>(hn::Xor(bits, hn::BitCast(words, error)));
  return hn::IfThenElse(hn::Gt(hn::Abs(error), hn::Zero(floats)),
                        hn::BitCast(floats, hn::Or(hn::Sub(bits, overshoots), all(1))), sum);
}

template <ScalarOp Op, class From, class To>
struct OnFloats {
  using enum ScalarOp;
  static constexpr bool to_integer = is_among(Op, float_to_unsigned, float_to_signed);
  static constexpr bool is_partial = to_integer || Op == fclamp;

  const RowOperation operation;

  HWY_INLINE Truths admits(Words x, Words y, Words z) const {
    if constexpr (Op == fclamp)
      return hn::RebindMask(words, hn::Le(From::decode(y), From::decode(z)));
    const Word highest = operation.mask >> (Op == float_to_signed ? 1 : 0) & 0x7FFFFFFF;
    const Floats value = From::decode(x), end = hn::Set(floats, static_cast<float>(highest + 1));
    const Floats start = Op == float_to_signed ? hn::Neg(end) : hn::Zero(floats);
    return hn::RebindMask(words, hn::And(hn::Ge(value, start), hn::Lt(value, end)));
  }

  HWY_INLINE Words operator()(Words first, Words second, Words third) const {
    const Floats x = From::decode(first), y = From::decode(second), z = From::decode(third);
    // clang-format off
    if constexpr (Op == float_to_float) return To::encode(x);
    if constexpr (Op == fnegate) return To::encode(hn::Neg(x));
    if constexpr (Op == fabs) return To::encode(hn::Abs(x));
    if constexpr (Op == fadd) return To::encode(hn::Add(x, y));
    if constexpr (Op == fsubtract) return To::encode(hn::Sub(x, y));
    if constexpr (Op == fmultiply) return To::encode(hn::Mul(x, y));
    if constexpr (Op == fdivide) return To::encode(hn::Div(x, y));
    if constexpr (Op == sqrt) return To::encode(hn::Sqrt(x));
    // The product of two halves is exact.
    if constexpr (Op == fma && std::is_same_v<To, Half>) return To::encode(odd_sum(hn::Mul(x, y), z));
    if constexpr (Op == fma) return To::encode(hn::MulAdd(x, y, z));
    if constexpr (Op == fmin) return To::encode(minimum(x, y));
    if constexpr (Op == fmax) return To::encode(maximum(x, y));
    if constexpr (Op == fclamp) return To::encode(minimum(maximum(x, y), z));
    if constexpr (Op == round_even) return To::encode(hn::CopySign(hn::Round(x), x));
    if constexpr (Op == truncate) return To::encode(hn::CopySign(hn::Trunc(x), x));
    if constexpr (Op == floor) return To::encode(hn::CopySign(hn::Floor(x), x));
    if constexpr (Op == ceil) return To::encode(hn::CopySign(hn::Ceil(x), x));
    if constexpr (Op == fequal) return truth(hn::Eq(x, y));
    if constexpr (Op == fless) return truth(hn::Lt(x, y));
    if constexpr (Op == fless_equal) return truth(hn::Le(x, y));
    if constexpr (Op == fnot_equal) return truth(hn::Not(hn::Eq(x, y)));
    if constexpr (Op == unsigned_to_float) return To::encode(hn::ConvertTo(floats, first));
    // clang-format on
    if constexpr (Op == signed_to_float) {
      return To::encode(hn::ConvertTo(floats, extended(first, operation.width)));
    }
    if constexpr (to_integer) {
      return hn::And(hn::BitCast(words, hn::ConvertTo(integers, x)), all(operation.mask));
    }
  }
};

}  // namespace coopref::simt::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
