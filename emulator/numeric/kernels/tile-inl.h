// A tile of results: four rows, one vector wide. Each lane is one result, so nothing is ever summed
// across lanes, and a rule written on tiles reads like the rule for one element. The rows are
// independent, which keeps the processor busy through the long chain of steps that a rule is.
#if defined(COOPREF_KERNELS_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COOPREF_KERNELS_TILE_INL_H
#undef COOPREF_KERNELS_TILE_INL_H
#else
#define COOPREF_KERNELS_TILE_INL_H
#endif

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace coopref::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Vector = hn::Vec<hn::ScalableTag<T>>;

template <class T>
inline constexpr int lanes = HWY_MAX_LANES_D(hn::ScalableTag<T>);

/// Where Highway emulates f16 conversions, they know no infinity or NaN.
inline constexpr bool native_f16 =
    HWY_TARGET <= HWY_AVX2 || (HWY_ARCH_ARM_A64 && HWY_TARGET_IS_NEON);

inline constexpr int tile_rows = 4;

template <class V>
struct Tile {
  V row[tile_rows];
};

template <class T>
using TileOf = Tile<Vector<T>>;
using Doubles = TileOf<double>;
using Floats = TileOf<float>;
using Ints = TileOf<std::int32_t>;

template <class V>
HWY_INLINE Tile<V> tile(V first, V second, V third, V fourth) {
  return {{first, second, third, fourth}};
}

template <class T>
HWY_INLINE Vector<T> broadcast(T value) {
  return hn::Set(hn::ScalableTag<T>(), value);
}

template <class T>
HWY_INLINE TileOf<T> all(T value) {
  const Vector<T> vector = broadcast(value);
  return tile(vector, vector, vector, vector);
}

/// The same bits in lanes of another type.
template <class T, class V>
HWY_INLINE Vector<T> as(V vector) {
  return hn::BitCast(hn::ScalableTag<T>(), vector);
}

template <class T, class V>
HWY_INLINE TileOf<T> as(const Tile<V>& x) {
  return tile(as<T>(x.row[0]), as<T>(x.row[1]), as<T>(x.row[2]), as<T>(x.row[3]));
}

template <class M>
HWY_INLINE bool any_lane(M mask) {
  return !hn::AllFalse(hn::DFromM<M>(), mask);
}

template <class M>
HWY_INLINE bool any(const Tile<M>& masks) {
  return any_lane(hn::Or(hn::Or(masks.row[0], masks.row[1]), hn::Or(masks.row[2], masks.row[3])));
}

template <class M>
HWY_INLINE bool every(const Tile<M>& masks) {
  return hn::AllTrue(hn::DFromM<M>(), hn::And(hn::And(masks.row[0], masks.row[1]),
                                              hn::And(masks.row[2], masks.row[3])));
}

/// Whether any lane is greater than `limit`. A NaN is not.
template <class V>
HWY_INLINE bool any_above(const Tile<V>& x, hn::TFromV<V> limit) {
  const V bound = broadcast(limit);
  return any_lane(hn::Or(hn::Or(x.row[0] > bound, x.row[1] > bound),
                         hn::Or(x.row[2] > bound, x.row[3] > bound)));
}

HWY_INLINE bool any_negative(const Ints& x) {
  return any_lane(hn::IsNegative(x.row[0] | x.row[1] | x.row[2] | x.row[3]));
}

template <class V>
HWY_INLINE bool any_nan(const Tile<V>& x) {
  return any_lane(hn::Or(hn::IsEitherNaN(x.row[0], x.row[1]), hn::IsEitherNaN(x.row[2], x.row[3])));
}

// Operations on one vector that Highway does not have.
namespace lanewise {

/// 2^floor(log2 |x|) of a normal number; 0 below those, and infinity for infinities and NaNs.
template <class V>
HWY_INLINE V lead(V x) {
  return hn::And(x, broadcast(std::numeric_limits<hn::TFromV<V>>::infinity()));
}

/// Of a power of two, by negating its exponent.
template <class V>
HWY_INLINE V reciprocal(V power) {
  using T = hn::TFromV<V>;
  using Word = hwy::MakeSigned<T>;
  const auto one = as<Word>(broadcast(T{1}));
  return as<T>(one + one - as<Word>(power));
}

/// Toward zero. A value out of range gives some integer.
HWY_INLINE Vector<std::int32_t> to_int(Vector<float> x) {
  return hn::ConvertInRangeTo(hn::ScalableTag<std::int32_t>(), x);
}

HWY_INLINE Vector<float> to_float(Vector<std::int32_t> x) {
  return hn::ConvertTo(hn::ScalableTag<float>(), x);
}

using HalfFloats = hn::Rebind<float, hn::ScalableTag<double>>;

/// To nearest even.
HWY_INLINE hn::Vec<HalfFloats> to_f32(Vector<double> x) {
  auto narrow = hn::DemoteTo(HalfFloats(), x);
#if HWY_TARGET == HWY_EMU128 || HWY_TARGET == HWY_SCALAR  // which saturate
  for (int i = 0; i < lanes<double>; ++i)
    narrow = hn::InsertLane(narrow, i, static_cast<float>(hn::ExtractLane(x, i)));
#endif
  return narrow;
}

HWY_INLINE Vector<double> round_to_f32(Vector<double> x) {
  return hn::PromoteTo(hn::ScalableTag<double>(), to_f32(x));
}

/// The bf16 in the top bits of the nearest f32.
HWY_INLINE Vector<double> f32_top_half(Vector<double> x) {
  const auto top_half = hn::Set(HalfFloats(), std::bit_cast<float>(0xFFFF0000));
  return hn::PromoteTo(hn::ScalableTag<double>(), to_f32(x) & top_half);
}

/// To nearest even.
HWY_INLINE Vector<float> round_to_f16(Vector<float> x) {
  if constexpr (native_f16) {
    const hn::ScalableTag<float> floats;
    return hn::PromoteTo(floats, hn::DemoteTo(hn::Rebind<hwy::float16_t, decltype(floats)>(), x));
  }
  // The shifter's last place is that of an f16, and the scaling overflows where an f16 does.
  const auto shifter =
      hn::Clamp(lead(x), broadcast(0x1p-14F), broadcast(0x1p16F)) * broadcast(0x1.8p13F);
  return hn::CopySign((x + shifter - shifter) * broadcast(0x1p112F) * broadcast(0x1p-112F), x);
}

/// a[2i] * b[2i] + a[2i + 1] * b[2i + 1]
HWY_INLINE Vector<std::int32_t> mul_add_pairs(Vector<std::int16_t> a, Vector<std::int16_t> b) {
  return hn::WidenMulPairwiseAdd(hn::ScalableTag<std::int32_t>(), a, b);
}

/// With one rounding on every target, which Highway's MulAdd does not promise.
template <class V>
HWY_INLINE V fused_mul_add(V a, V b, V c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  for (int i = 0; i < lanes<hn::TFromV<V>>; ++i) {
    c = hn::InsertLane(
        c, i, std::fma(hn::ExtractLane(a, i), hn::ExtractLane(b, i), hn::ExtractLane(c, i)));
  }
  return c;
#endif
}

}  // namespace lanewise

#define COOPREF_EACH_ROW(name, operation)                                               \
  template <class... V>                                                                 \
  HWY_INLINE auto name(const Tile<V>&... x) {                                           \
    return tile(operation(x.row[0]...), operation(x.row[1]...), operation(x.row[2]...), \
                operation(x.row[3]...));                                                \
  }
#define COOPREF_OPERATOR(symbol, operation)                                    \
  template <class V>                                                           \
  HWY_INLINE auto operator symbol(const Tile<V>& x, const Tile<V>& y) {        \
    return tile(operation(x.row[0], y.row[0]), operation(x.row[1], y.row[1]),  \
                operation(x.row[2], y.row[2]), operation(x.row[3], y.row[3])); \
  }

COOPREF_OPERATOR(+, hn::Add)
COOPREF_OPERATOR(-, hn::Sub)
COOPREF_OPERATOR(*, hn::Mul)
COOPREF_OPERATOR(&, hn::And)
COOPREF_OPERATOR(|, hn::Or)
COOPREF_OPERATOR(^, hn::Xor)
COOPREF_OPERATOR(<, hn::Lt)
COOPREF_OPERATOR(>, hn::Gt)
COOPREF_EACH_ROW(abs, hn::Abs)
COOPREF_EACH_ROW(and_not, hn::AndNot)  // ~x & y
COOPREF_EACH_ROW(copy_sign, hn::CopySign)
COOPREF_EACH_ROW(equal, hn::Eq)
COOPREF_EACH_ROW(f32_top_half, lanewise::f32_top_half)
COOPREF_EACH_ROW(floor, hn::Floor)
COOPREF_EACH_ROW(fused_mul_add, lanewise::fused_mul_add)
COOPREF_EACH_ROW(is_finite, hn::IsFinite)
COOPREF_EACH_ROW(is_nan, hn::IsNaN)
COOPREF_EACH_ROW(lead, lanewise::lead)
COOPREF_EACH_ROW(max, hn::Max)
COOPREF_EACH_ROW(min, hn::Min)
COOPREF_EACH_ROW(mul_add, hn::MulAdd)  // fused or not, so only for exact products
COOPREF_EACH_ROW(mul_add_pairs, lanewise::mul_add_pairs)
COOPREF_EACH_ROW(negate_if_negative, hn::IfNegativeThenNegOrUndefIfZero)  // y, by x's sign
COOPREF_EACH_ROW(reciprocal, lanewise::reciprocal)
COOPREF_EACH_ROW(round_to_f16, lanewise::round_to_f16)
COOPREF_EACH_ROW(round_to_f32, lanewise::round_to_f32)
COOPREF_EACH_ROW(select, hn::IfThenElse)
COOPREF_EACH_ROW(select_by_sign, hn::IfNegativeThenElse)
COOPREF_EACH_ROW(to_float, lanewise::to_float)
COOPREF_EACH_ROW(to_int, lanewise::to_int)
COOPREF_EACH_ROW(trunc, hn::Trunc)
COOPREF_EACH_ROW(zero_if, hn::IfThenZeroElse)

#undef COOPREF_EACH_ROW
#undef COOPREF_OPERATOR

template <int Count, class V>
HWY_INLINE Tile<V> shift_right(const Tile<V>& x) {
  return tile(hn::ShiftRight<Count>(x.row[0]), hn::ShiftRight<Count>(x.row[1]),
              hn::ShiftRight<Count>(x.row[2]), hn::ShiftRight<Count>(x.row[3]));
}

}  // namespace coopref::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
