// AlignedSum again, in 32-bit lanes, for the parameters that NVIDIA's units have.
//
// A product is exact in f32. Once it is scaled so that the last kept place is 1, converting it to
// an integer is the cut. Exponents are 16-bit integers, so a vector holds those of two rows. The
// kernel gives up on operands from 2^40 on, on blocks whose terms are all below 2^-60, and on sums
// that need more than 32 bits.
#if defined(COOPREF_KERNELS_NVIDIA_FAST_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COOPREF_KERNELS_NVIDIA_FAST_INL_H
#undef COOPREF_KERNELS_NVIDIA_FAST_INL_H
#else
#define COOPREF_KERNELS_NVIDIA_FAST_INL_H
#endif

#include "emulator/numeric/kernels/nvidia-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coopref::HWY_NAMESPACE {

/// The largest exponent among a block's products, for each result of a tile.
class TopExponents {
 public:
  // A product's exponent plus the bias is a byte, unless the product is tiny, zero or not finite.
  static constexpr int bias = 60;
  static constexpr std::int16_t zero = -2000, special = 8000;

  /// Replaces the powers of row 0 with the exponents of rows 0 and 1, and likewise for row 2.
  /// False if an operand is too large.
  static HWY_NOINLINE bool prepare(Rows<float>& rows, int depth) {
    const hn::ScalableTag<float> tag;
    Vector<float> largest = broadcast(0.0F);
    for (int i = 0; i < tile_rows; i += 2) {
      for (int k = 0; k < depth; k += lanes<float>) {
        const auto even = hn::Load(tag, &rows.power[i][k]),
                   odd = hn::Load(tag, &rows.power[i + 1][k]);
        largest = hn::Max(largest, hn::Max(even, odd));
        hn::Store(join(exponent(even), exponent(odd)), tag, &rows.power[i][k]);
      }
    }
    return hn::AllTrue(tag, largest < broadcast(operand_limit));
  }

  static HWY_NOINLINE bool prepare(Columns<float>& columns, int depth) {
    Vector<float> largest = broadcast(0.0F);
    for (Vector<float>& power : std::span(columns.power, depth)) {
      largest = hn::Max(largest, power);
      power = join(exponent(power), exponent(power));
    }
    return hn::AllTrue(hn::ScalableTag<float>(), largest < broadcast(operand_limit));
  }

  HWY_INLINE TopExponents(const Terms<float>& terms, int k) {
    const auto sums = as<std::int16_t>(terms.a_power(k)) + as<std::int16_t>(terms.b_power(k));
    upper_ = sums.row[0];
    lower_ = sums.row[2];
  }

  HWY_INLINE void include(const TopExponents& other) {
    upper_ = hn::Max(upper_, other.upper_);
    lower_ = hn::Max(lower_, other.lower_);
  }

  HWY_INLINE void raise_to(std::int16_t floor) {
    upper_ = hn::Max(upper_, broadcast(floor));
    lower_ = hn::Max(lower_, broadcast(floor));
  }

  HWY_INLINE bool are_bytes() const {
    return hn::AllBits0(hn::ScalableTag<std::uint8_t>(),
                        as<std::uint8_t>(hn::ShiftRight<8>(upper_ | lower_)));
  }

  HWY_INLINE Ints biased() const { return shift_right<16>(spread(upper_, lower_)); }

  /// The bits of 2^exponent, for exponents that are bytes.
  HWY_INLINE Ints powers() const {
    const Halves to_f32 = broadcast<std::int16_t>(127 - bias);
    return spread(hn::ShiftLeft<7>(upper_ + to_f32), hn::ShiftLeft<7>(lower_ + to_f32));
  }

 private:
  using Halves = Vector<std::int16_t>;
  using Words = Vector<std::int32_t>;

  static constexpr float operand_limit = 0x1p40F;

  static HWY_INLINE Words exponent(Vector<float> power) {
    const Words field = hn::ShiftRight<23>(as<std::int32_t>(power));
    const Words finite = hn::IfThenElse(field == broadcast(0), broadcast<int>(zero),
                                        field + broadcast(bias / 2 - 127));
    return hn::IfNegativeThenElse(field, broadcast<int>(special), finite);
  }

  static HWY_INLINE Vector<float> join(Words low, Words high) {
    return as<float>((low & broadcast(0xFFFF)) | hn::ShiftLeft<16>(high));
  }

  /// Each row's half, at the top of a lane of its own.
  static HWY_INLINE Ints spread(Halves upper, Halves lower) {
    const Words above = as<std::int32_t>(upper), below = as<std::int32_t>(lower);
    return tile(hn::ShiftLeft<16>(above), above & broadcast(~0xFFFF), hn::ShiftLeft<16>(below),
                below & broadcast(~0xFFFF));
  }

  Halves upper_, lower_;  // of rows 0 and 1, and of rows 2 and 3
};

/// For a block in which some result has only tiny or zero products, or one that is not finite.
/// Gives c the infinity or NaN that the products make. False if the kernel must give up.
inline HWY_NOINLINE bool meet_unusual(Terms<float> terms, int length, Pairs pairs, TopExponents top,
                                      Floats& c) {
  const Ints biased = top.biased();
  if (any_above(biased, TopExponents::special / 2)) {
    Floats even = c, odd = all(0.0F);
    for (int i = 0; i < length; i += 2) {
      const int k = kth(pairs, i);
      even = mul_add(terms.a(k), terms.b(k), even);
      odd = mul_add(terms.a(k + 1), terms.b(k + 1), odd);
    }
    c = select(is_finite(even + odd), c, even + odd);
  }
  // Where the products are tiny or zero, c must set the exponent, unless every term is zero.
  const Floats exponent = to_float(biased), c_size = abs(c);
  const auto some_term = (exponent > all(TopExponents::zero / 2.0F)) | (c_size > all(0.0F));
  const auto all_tiny = (exponent < all(0.0F)) & (c_size < all(0x1p-60F));
  return !any(some_term & all_tiny);
}

inline bool has_fast_kernel(const AlignedSum& rule, MulAddTypes types) {
  const bool cut_to_f32 = types.accumulator == Type::f32 &&
                          rule.rounding == Rounding::toward_zero &&
                          (!rule.exponent_floor || rule.exponent_floor <= -TopExponents::bias);
  const bool round_to_f16 = types.accumulator == Type::f16 &&
                            rule.rounding == Rounding::nearest_even && !rule.result_fraction_bits;
  if (rule.result_fraction_bits && rule.block < 16) return false;
  return (cut_to_f32 || round_to_f16) && has_f32_products(types) && rule.fraction_bits <= 25;
}

/// The block's length is a constant, so that its loops unroll. With `UnderRz`, the caller has set
/// the processor to round toward zero, which is then free.
template <int Length, Type Accumulator, bool UnderRz = false>
class FastAlignedKernel : public Kernel<float> {
 public:
  FastAlignedKernel(const AlignedSum& rule, MulAddTypes types)
      : floor_(static_cast<std::int16_t>(
            std::max(rule.exponent_floor.value_or(-TopExponents::bias) + TopExponents::bias, 0))),
        fraction_bits_(rule.fraction_bits << 23),
        scale_bits_((2U * 127 + rule.fraction_bits) << 23),
        result_mask_(-(1 << (23 - rule.result_fraction_bits.value_or(23)))) {
    block = Length;
    nan = default_nan(Accumulator);
    use_powers(types.a, types.b);
  }

  void prepare(Rows<float>& rows, int depth) { gave_up |= !TopExponents::prepare(rows, depth); }
  void prepare(Columns<float>& columns, int depth) {
    gave_up |= !TopExponents::prepare(columns, depth);
  }

  HWY_INLINE Floats start(const Floats& c) {
    gave_up |= any((abs(c) > all(0x1p120F)) & is_finite(c));  // below that, no sum overflows
    return c;
  }

  template <Pairs Taken = Pairs::all>
  HWY_INLINE Floats step(const Terms<float>& terms, Floats c) {
    TopExponents products(terms, 0);
    HWY_UNROLL(16)
    for (int i = 1; i < Length; ++i) products.include({terms, kth(Taken, i)});
    if (HWY_UNLIKELY(!products.are_bytes())) {
      Floats met = c;  // a copy, so that c itself can stay in registers
      gave_up |= !meet_unusual(terms, Length, Taken, products, met);
      c = met;
      products.raise_to(0);
    }
    if (half) products.raise_to(floor_);

    const Ints top = max(as<std::int32_t>(power_of(c)), products.powers());
    const Floats unit = as<float>(top - all(fraction_bits_));
    const Floats scale = as<float>(all(scale_bits_) - as<std::uint32_t>(top));  // 1 / unit
    Ints sum = to_int(c * scale);
    for (int first = 0; first < Length; first += group) {
      Ints part = to_int(terms.product(kth(Taken, first)) * scale);
      HWY_UNROLL(16)
      for (int i = 1; i < group; ++i)
        part = part + to_int(terms.product(kth(Taken, first + i)) * scale);
      const Ints total = sum + part;
      if (Length >= 16) {
        const Ints overflow = (total ^ sum) & (total ^ part);
        if (HWY_UNLIKELY(any_negative(overflow)))
          gave_up |= any((to_float(overflow) < all(0.0F)) & is_finite(c));
      }
      sum = total;
    }
    const Floats result = half ? nearest_f16(sum, unit) : toward_zero(sum) * unit;
    return select(equal(lead(c), all(INFINITY)), c, result);
  }

  HWY_INLINE Floats add(const Floats& x, const Floats& y) const {
    return half ? round_to_f16(x + y) : x + y;
  }

 private:
  static constexpr bool half = Accumulator == Type::f16;
  static constexpr int group = std::min(Length, 16);  // products whose sum always fits 32 bits

  static HWY_INLINE Floats power_of(const Floats& c) {
    return half ? zero_if(equal(c, all(0.0F)), max(lead(c), all(0x1p-14F))) : lead(c);
  }

  HWY_INLINE Floats toward_zero(Ints sum) const {
    if (!UnderRz) {
      // Clearing the first bit that f32 has no room for makes the conversion round toward zero.
      const auto magnitude = as<std::uint32_t>(abs(sum));
      sum =
          negate_if_negative(sum, as<std::int32_t>(and_not(shift_right<24>(magnitude), magnitude)));
    }
    return Length < 16 ? to_float(sum) : to_float(sum) & as<float>(all(result_mask_));
  }

  std::int16_t floor_;
  std::int32_t fraction_bits_;  // in the place of an exponent
  std::uint32_t scale_bits_;
  std::int32_t result_mask_;
};

}  // namespace coopref::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
