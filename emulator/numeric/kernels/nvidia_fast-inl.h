// AlignedSum again, in 32-bit lanes, for the parameters that NVIDIA's units have.
//
// A product is exact in f32. Once it is scaled so that the last kept place is 1, converting it to
// an integer is the cut. Exponents are bytes, so one vector holds those of a whole tile. The kernel
// gives up on operands from 2^40 on, on blocks whose terms are all below 2^-86, and on sums that
// need more than 32 bits.
#if defined(COOPREF_KERNELS_NVIDIA_FAST_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COOPREF_KERNELS_NVIDIA_FAST_INL_H
#undef COOPREF_KERNELS_NVIDIA_FAST_INL_H
#else
#define COOPREF_KERNELS_NVIDIA_FAST_INL_H
#endif

#include "emulator/numeric/kernels/nvidia-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coopref::HWY_NAMESPACE {

/// The largest exponent among a block's products. Byte i of a lane belongs to row i of the tile.
///
/// A holds f32 exponent fields, and B what to subtract from them. The subtraction saturates, so
/// products that are zero, not finite or below 2^least all count as 2^least.
class TopExponents {
 public:
  static constexpr int least = PowerRange::limit - 127;

  /// Replaces the powers of row 0.
  static HWY_INLINE PowerRange prepare(Rows<float>& rows, int depth) {
    const hn::ScalableTag<float> tag;
    PowerRange range;
    for (int k = 0; k < depth; k += lanes<float>) {
      Words fields = broadcast(0U);
      HWY_UNROLL(4)
      for (const float* row : rows.power) {
        const auto power = hn::Load(tag, row + k);
        range.include(power);
        fields = hn::ShiftRight<8>(fields) | hn::ShiftLeft<1>(as<std::uint32_t>(power));
      }
      hn::Store(as<float>(fields), tag, &rows.power[0][k]);
    }
    return range;
  }

  static HWY_INLINE PowerRange prepare(Columns<float>& columns, int depth) {
    PowerRange range;
    for (Vector<float>& power : std::span(columns.power, depth)) {
      range.include(power);
      const auto fields = as<std::uint8_t>(hn::ShiftLeft<1>(as<std::uint32_t>(power)));
      power =
          as<float>(byte(PowerRange::limit + 127) - hn::Per4LaneBlockShuffle<3, 3, 3, 3>(fields));
    }
    return range;
  }

  HWY_INLINE explicit TopExponents(int floor) : bytes_(byte(floor - least)) {}

  HWY_INLINE void include(const Terms<float>& terms, int k) {
    bytes_ = hn::Max(bytes_, hn::SaturatedSub(as<std::uint8_t>(terms.a_power(k).row[0]),
                                              as<std::uint8_t>(terms.b_power(k).row[0])));
  }

  HWY_INLINE bool any_below(int exponent) const {
    return any_lane(bytes_ < byte(exponent - least));
  }

  HWY_INLINE Floats powers() const {
    const Words fields = as<std::uint32_t>(bytes_ + byte(least + 127));
    return lead(as<float>(tile(hn::ShiftLeft<23>(fields), hn::ShiftLeft<15>(fields),
                               hn::ShiftLeft<7>(fields), hn::ShiftRight<1>(fields))));
  }

 private:
  using Words = Vector<std::uint32_t>;

  static HWY_INLINE Vector<std::uint8_t> byte(int value) {
    return broadcast(static_cast<std::uint8_t>(value));
  }

  Vector<std::uint8_t> bytes_;
};

/// Near the block's sum, and not finite where that is not.
inline HWY_NOINLINE Floats rough_sum(Terms<float> terms, int length, Pairs pairs, const Floats& c) {
  Floats even = c, odd = all(0.0F);
  for (int i = 0; i < length; i += 2) {
    const int k = kth(pairs, i);
    even = mul_add(terms.a(k), terms.b(k), even);
    odd = mul_add(terms.a(k + 1), terms.b(k + 1), odd);
  }
  return even + odd;
}

/// Whether some result has terms that are not all zero, and yet none above TopExponents::least.
inline HWY_NOINLINE bool has_only_tiny_terms(Terms<float> terms, int length, Pairs pairs,
                                             const Floats& c, const Floats& top) {
  const auto tiny = equal(top, all<float>(power_of_two(TopExponents::least)));
  if (!any(tiny)) return false;
  Floats size = abs(c);
  for (int i = 0; i < length; ++i)
    size = max(size, min(abs(terms.a(kth(pairs, i))), abs(terms.b(kth(pairs, i)))));
  return any(tiny & (size > all(0.0F)));
}

inline bool has_fast_kernel(const AlignedSum& rule, MulAddTypes types) {
  const bool cut_to_f32 = types.accumulator == Type::f32 && rule.rounding == Rounding::toward_zero;
  const bool round_to_f16 = types.accumulator == Type::f16 &&
                            rule.rounding == Rounding::nearest_even && !rule.result_fraction_bits;
  if (rule.result_fraction_bits && rule.block < 16) return false;
  return (cut_to_f32 || round_to_f16) && has_f32_products(types) && rule.fraction_bits <= 25 &&
         rule.exponent_floor <= 0;
}

/// The block's length is a constant, so that its loops unroll. With `UnderRz`, the caller has set
/// the processor to round toward zero, which is then free.
template <int Length, Type Accumulator, bool UnderRz = false>
class FastAlignedKernel : public Kernel<float> {
 public:
  FastAlignedKernel(const AlignedSum& rule, MulAddTypes types)
      : floor_(std::max(rule.exponent_floor.value_or(TopExponents::least), TopExponents::least)),
        fraction_bits_(rule.fraction_bits << 23),
        scale_bits_((2U * 127 + rule.fraction_bits) << 23),
        result_mask_(-(1 << (23 - rule.result_fraction_bits.value_or(23)))) {
    block = Length;
    nan = default_nan(Accumulator);
    use_powers(types.a, types.b);
  }

  template <class Operands>
  HWY_INLINE void prepare(Operands& operands, int depth) {
    const PowerRange range = TopExponents::prepare(operands, depth);
    gave_up |= range.too_large();
    special_ |= range.has_special();
    tiny_ |= range.has_tiny();
  }

  HWY_INLINE Floats start(const Floats& c) {
    const Floats size = abs(c);
    const auto usual = size < all(0x1p120F);  // below that, no sum overflows
    if (HWY_UNLIKELY(!every(usual))) {
      special_ = true;
      gave_up |= any(and_not(usual, is_finite(c)));
    }
    tiny_ |= any((size > all(0.0F)) & (size < all(0x1p-86F)));
    return c;
  }

  /// Each stage is a long chain of dependent instructions, which those of other tiles fill.
  template <Pairs Taken = Pairs::all>
  HWY_INLINE void step(const Band<float>& band, Floats* c) {
    Ints top[band_tiles<float>], counts[band_tiles<float>];
    const int size = band.size();
    if (HWY_UNLIKELY(special_)) {
      for (int i = 0; i < size; ++i) {
        const Floats sum = rough_sum(band[i], Length, Taken, c[i]);
        c[i] = select(is_finite(sum), c[i], sum);
      }
    }
    for (int i = 0; i < size; ++i) top[i] = top_power<Taken>(band[i], c[i]);
    if (HWY_UNLIKELY(tiny_)) {
      for (int i = 0; i < size; ++i)
        gave_up |= has_only_tiny_terms(band[i], Length, Taken, c[i], as<float>(top[i]));
    }
    for (int i = 0; i < size; ++i) counts[i] = cut_and_add<Taken>(band[i], c[i], top[i]);
    for (int i = 0; i < size; ++i) c[i] = rounded(counts[i], top[i], c[i]);
  }

  HWY_INLINE Floats add(const Floats& x, const Floats& y) const {
    return half ? round_to_f16(x + y) : x + y;
  }

 private:
  static constexpr bool half = Accumulator == Type::f16;
  static constexpr int group = std::min(Length, 16);  // products whose sum always fits 32 bits

  /// The bits of 2^E, or of infinity where c is not finite.
  template <Pairs Taken>
  HWY_INLINE Ints top_power(const Terms<float>& terms, const Floats& c) {
    TopExponents products(floor_);
    HWY_UNROLL(32)
    for (int i = 0; i < Length; ++i) products.include(terms, kth(Taken, i));

    Floats c_power = lead(c);
    if (half && HWY_UNLIKELY(products.any_below(-14)))  // only then does a subnormal c matter
      c_power = zero_if(equal(c, all(0.0F)), max(c_power, all(0x1p-14F)));
    return max(as<std::int32_t>(c_power), as<std::int32_t>(products.powers()));
  }

  /// In units of the last kept place.
  template <Pairs Taken>
  HWY_INLINE Ints cut_and_add(const Terms<float>& terms, const Floats& c, const Ints& top) {
    const Floats scale = as<float>(all(scale_bits_) - as<std::uint32_t>(top));
    Ints count = to_int(c * scale), large = all(0);
    for (int first = 0; first < Length; first += group) {
      HWY_UNROLL(16)
      for (int i = first; i < first + group; ++i)
        count = count + to_int(terms.product(kth(Taken, i)) * scale);
      large = large | (count + all(1 << 30));
    }
    // A group moves the count by less than 2^31, so one that stays within 2^30 has not wrapped.
    if (Length >= 16 && HWY_UNLIKELY(any_negative(large))) {
      const Floats rough = abs(rough_sum(terms, Length, Taken, c)) * scale;
      gave_up |= any((rough > all(0x1.FFp30F)) & is_finite(c));
    }
    return count;
  }

  HWY_INLINE Floats rounded(const Ints& count, const Ints& top, const Floats& c) const {
    const Floats unit = as<float>(top - all(fraction_bits_));
    if (half) {
      // Adding half a place rounds to nearest, except at a tie and outside the normal range.
      const Ints raised = as<std::int32_t>(to_float(count) * unit) + all(0x1000);
      if (HWY_LIKELY(is_plain_f16(raised))) return as<float>(raised & all(~0x1FFF));
    }
    const Floats sum = half ? nearest_f16(count, unit) : toward_zero(count) * unit;
    if (!half && HWY_LIKELY(!special_)) return sum;
    return select(equal(as<float>(top), all(INFINITY)), c, sum);
  }

  /// One comparison of 16-bit halves tests that the exponent is that of a normal f16, and that the
  /// 13 bits to be dropped are not all zero.
  static HWY_INLINE bool is_plain_f16(const Ints& bits) {
    const auto halves = [](std::int32_t word) HWY_ATTR { return as<std::uint16_t>(all(word)); };
    const auto x = (as<std::uint16_t>(bits) & halves(0x7F801FFF)) - halves((127 - 14) << 23 | 1);
    const auto largest = hn::Max(hn::Max(x.row[0], x.row[1]), hn::Max(x.row[2], x.row[3]));
    return !any_lane(largest > halves(29 << 23 | 0x1FFF).row[0]);
  }

  HWY_INLINE Floats toward_zero(Ints sum) const {
    if (!UnderRz) {
      // Clearing the first bit that f32 has no room for makes the conversion round toward zero.
      const auto magnitude = as<std::uint32_t>(abs(sum));
      sum =
          negate_if_negative(sum, as<std::int32_t>(and_not(shift_right<24>(magnitude), magnitude)));
    }
    if (Length < 16 || result_mask_ == -1) return to_float(sum);
    return to_float(sum) & as<float>(all(result_mask_));
  }

  int floor_;
  std::int32_t fraction_bits_;  // in the place of an exponent
  std::uint32_t scale_bits_;
  std::int32_t result_mask_;
  bool special_ = false, tiny_ = false;  // whether such values have been seen
};

}  // namespace coopref::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
