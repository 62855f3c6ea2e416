// The rules of AMD's CDNA3, RDNA3 and RDNA4.
#if defined(COOPREF_KERNELS_AMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COOPREF_KERNELS_AMD_INL_H
#undef COOPREF_KERNELS_AMD_INL_H
#else
#define COOPREF_KERNELS_AMD_INL_H
#endif

#include <bit>

#include "emulator/numeric/kernels/driver-inl.h"
#include "emulator/numeric/kernels/rounding-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coopref::HWY_NAMESPACE {

inline constexpr std::uint32_t amd_invalid_nan = 0xFFC00000;

/// 2^-24 of the largest power among the products first, first + stride, ... below `end`.
HWY_INLINE Doubles product_unit(const Terms<double>& terms, int first, int end, int stride = 1) {
  Doubles top = all(no_power);
  for (int k = first; k < end; k += stride) top = max(top, terms.power(k));
  return top * all(0x1p-24);
}

/// Some products, added at a last place of `unit`.
struct PartialSum {
  Doubles sum, unit;
};

class Cdna3Kernel : public Kernel<double> {
 public:
  Cdna3Kernel(const Cdna3Sum& rule, MulAddTypes types)
      : split_(rule.split_even_odd), f32_(Type::f32) {
    block = rule.block;
    nan = amd_invalid_nan;
    use_powers(types.a, types.b);
  }

  HWY_INLINE void step(const Band<double>& band, Doubles* c) const {
    PartialSum products[band_tiles<double>];
    for (int i = 0; i < band.size(); ++i) products[i] = sum_of_products(band[i]);
    for (int i = 0; i < band.size(); ++i) c[i] = add(products[i], c[i]);
    for (int i = 0; i < band.size(); ++i)
      c[i] = round_to_f32(down(c[i], f32_.power(c[i]) * all(0x1p-31)));
  }

 private:
  HWY_INLINE PartialSum sum_of_products(const Terms<double>& terms) const {
    const int stride = split_ ? 2 : 1;
    const Doubles first_unit = product_unit(terms, 0, block, stride);
    const Doubles first = cut_products(terms, 0, stride, first_unit);
    if (!split_) return {first, first_unit};
    const Doubles odd_unit = product_unit(terms, 1, block, stride);
    const Doubles unit = max(first_unit, odd_unit);
    return {down(first, unit) + down(cut_products(terms, 1, stride, odd_unit), unit), unit};
  }

  HWY_INLINE Doubles add(const PartialSum& products, Doubles c) const {
    const Doubles c_unit = f32_.power(c) * all(0x1p-24), unit = max(products.unit, c_unit);
    if (split_) c = zero_if(c_unit < unit * all(0x1p-25), c);
    return down(products.sum, unit * all(0x1p-8)) + down(c, unit) + all(0.0);
  }

  HWY_INLINE Doubles cut_products(const Terms<double>& terms, int first, int stride,
                                  const Doubles& unit) const {
    const Doubles scale = reciprocal(unit);
    Doubles sum = all(0.0);
    if (HWY_UNLIKELY(any_above(unit, 0x1p100))) {  // a product may be 2^128 or more
      for (int k = first; k < block; k += stride)
        sum = sum + trunc(f32_.overflow(terms.product(k)) * scale);
    } else {
      for (int k = first; k < block; k += stride) sum = sum + trunc(terms.product(k) * scale);
    }
    return sum * unit;
  }

  bool split_;
  Precision f32_;
};

/// What RDNA3 and RDNA4 share: their NaNs.
template <class T>
class RdnaKernel : public Kernel<T> {
 protected:
  explicit RdnaKernel(MulAddTypes types)
      : operand_nan_(types.accumulator == Type::f16    ? 0xFFC7A000  // 0xFE3D
                     : types.accumulator == Type::bf16 ? 0xFFFD0000
                                                       : 0xFFC00A3D),
        invalid_nan_(size_of(types.a) == 1 ? operand_nan_ : amd_invalid_nan) {
    this->use_powers(types.a, types.b);
  }

  /// `sum` is that of c and the first `count` products, with any NaN where it is one.
  HWY_INLINE TileOf<T> with_nans(TileOf<T> sum, const Terms<T>& terms, int count,
                                 const TileOf<T>& c) const {
    if (HWY_LIKELY(!any_nan(sum))) return sum;
    TileOf<T> products = terms.product(0), operands = abs(terms.a(0)) + abs(terms.b(0));
    for (int k = 1; k < count; ++k) {
      products = products + terms.product(k);
      operands = operands + abs(terms.a(k)) + abs(terms.b(k));
    }
    const TileOf<T> quiet_c = c | all<T>(std::numeric_limits<T>::quiet_NaN());
    sum = select(is_nan(sum), all<T>(std::bit_cast<float>(invalid_nan_)), sum);
    sum = select(and_not(is_nan(products), is_nan(c)), quiet_c, sum);
    return select(is_nan(operands), all<T>(std::bit_cast<float>(operand_nan_)), sum);
  }

 private:
  std::uint32_t operand_nan_, invalid_nan_;  // as f32
};

template <class T>
class Rdna3Base : public RdnaKernel<T> {
 protected:
  explicit Rdna3Base(MulAddTypes types) : RdnaKernel<T>(types), accumulator_(types.accumulator) {
    this->block = 2;
    this->padding = 0;  // the sign of a zero product matters here
    this->a_intake.flush_below = this->b_intake.flush_below = this->c_intake.flush_below = 0x1p-126;
  }

  /// 2^26 units, if some term is not zero.
  static HWY_INLINE TileOf<T> top_power(const Terms<T>& terms, const TileOf<T>& c) {
    return max(max(terms.power(0), terms.power(1)) * all<T>(4), lead(c));
  }

  /// With c's sign, so that a term counts as negative where its sign bit is not c's.
  static HWY_INLINE TileOf<T> signed_unit(const TileOf<T>& top, const TileOf<T>& c) {
    return (top * all<T>(0x1p-26)) | (c & all<T>(-0.0));
  }

  Type accumulator() const { return accumulator_; }

 private:
  Type accumulator_;
};

class Rdna3Kernel : public Rdna3Base<double> {
 public:
  explicit Rdna3Kernel(MulAddTypes types)
      : Rdna3Base(types),
        half_(types.accumulator == Type::f16),
        precision_(half_ ? Precision(Type::f16) : Precision(Type::f32).without_subnormals()) {}

  HWY_INLINE Doubles step(const Terms<double>& terms, const Doubles& c) const {
    const Doubles top =
        max(min(top_power(terms, c), all(special_power)), all(half_ ? 0x1p-14 : no_power));
    const Doubles unit = signed_unit(top, c), scale = reciprocal(unit);
    const Doubles count = trunc(c * scale) + complement(terms.product(0) * scale) +
                          complement(terms.product(1) * scale);
    Doubles sum = precision_.nearest_even(count * unit);
    sum = zero_if(abs(sum) < all(0x1p-126), sum);
    return with_nans(accumulator() == Type::bf16 ? f32_top_half(sum) : sum, terms, 2, c);
  }

 private:
  static HWY_INLINE Doubles complement(const Doubles& term) {
    return trunc(term) + select_by_sign(term, all(-1.0), all(0.0));
  }

  bool half_;
  Precision precision_;
};

/// The same in 32-bit lanes. It gives up on very large and very small terms.
class FastRdna3Kernel : public Rdna3Base<float> {
 public:
  explicit FastRdna3Kernel(MulAddTypes types)
      : Rdna3Base(types), moderate_(types.accumulator != Type::f16) {}

  HWY_INLINE void prepare(Rows<float>& rows, int depth) {
    PowerRange range;
    for (const float* row : rows.power) {
      for (int k = 0; k < depth; k += lanes<float>)
        range.include(hn::Load(hn::ScalableTag<float>(), row + k));
    }
    moderate_ &= range.is_moderate();
  }

  HWY_INLINE void prepare(Columns<float>& columns, int depth) {
    PowerRange range;
    for (const Vector<float> power : std::span(columns.power, depth)) range.include(power);
    moderate_ &= range.is_moderate();
  }

  HWY_INLINE Floats start(const Floats& c) {
    const Floats size = abs(c);
    moderate_ &= every(equal(size, all(0.0F)) | ((size > all(0x1p-86F)) & (size < all(0x1p119F))));
    return c;
  }

  HWY_INLINE void step(const Band<float>& band, Floats* c) {
    if (HWY_UNLIKELY(!moderate_)) {
      for (int i = 0; i < band.size(); ++i) c[i] = add_with_care(band[i], c[i]);
      return;
    }
    // Where all terms are zero, so is the unit, and with it the sum.
    for (int i = 0; i < band.size(); ++i)
      c[i] = add(band[i], c[i], top_power(band[i], c[i]), false);
  }

 private:
  HWY_INLINE Floats add(const Terms<float>& terms, const Floats& c, const Floats& top,
                        bool half) const {
    const Floats unit = signed_unit(top, c), scale = reciprocal(unit);
    const Ints count = to_int(c * scale) + complement(terms.product(0) * scale) +
                       complement(terms.product(1) * scale);
    if (half) return nearest_f16(count, unit);
    const Floats sum = mul_add(to_float(count), unit, all(0.0F));
    return accumulator() == Type::bf16 ? sum & as<float>(all(~0xFFFF)) : sum;
  }

  HWY_INLINE Floats add_with_care(const Terms<float>& terms, const Floats& c) {
    const bool half = accumulator() == Type::f16;
    const Floats top = max(top_power(terms, c), all(half ? 0x1p-14F : 0));
    const Floats sum = add(terms, c, top, half);
    const Floats plain = terms.product(0) + terms.product(1) + c;
    const auto usual = (top > all(0x1p-90F)) & (abs(plain) + top < all(0x1p120F));
    if (HWY_LIKELY(every(usual))) return sum;

    // Products of finite operands have no power only if one of them is zero.
    const Floats least_power =
        max(min(terms.a_power(0), terms.b_power(0)), min(terms.a_power(1), terms.b_power(1)));
    const auto all_zero = equal(least_power + abs(c), all(0.0F));
    const auto special =
        and_not(is_finite(plain), max(terms.power(0), terms.power(1)) < all(0x1p90F));
    gave_up |= !every(usual | all_zero | special);
    return with_nans(select(special, plain, zero_if(all_zero, sum)), terms, 2, c);
  }

  static HWY_INLINE Ints complement(const Floats& term) {
    return to_int(term) + shift_right<31>(as<std::int32_t>(term));
  }

  bool moderate_;  // whether no value so far can lead to a tiny or an infinite sum
};

template <int Group>
class Rdna4Kernel : public RdnaKernel<double> {
 public:
  Rdna4Kernel(const Rdna4Sum& rule, MulAddTypes types)
      : RdnaKernel(types),
        steps_(rule.steps),
        accumulator_(types.accumulator),
        least_(least_normal(accumulator_)),
        precision_(accumulator_) {
    block = 2 * Group * static_cast<int>(steps_.size());
  }

  HWY_INLINE void step(const Band<double>& block_band, Doubles* c) const {
    for (const int first : steps_) {
      const Band<double> band = block_band.from(first);
      PartialSum low[band_tiles<double>], high[band_tiles<double>];
      Doubles sums[band_tiles<double>];
      for (int i = 0; i < band.size(); ++i) {
        low[i] = group_sum(band[i]);
        high[i] = group_sum(band[i].from(Group));
      }
      for (int i = 0; i < band.size(); ++i) sums[i] = add(low[i], high[i], c[i]);
      for (int i = 0; i < band.size(); ++i)
        c[i] = with_nans(rounded(sums[i]), band[i], 2 * Group, c[i]);
    }
  }

 private:
  HWY_INLINE PartialSum group_sum(const Terms<double>& terms) const {
    const Doubles unit = product_unit(terms, 0, Group), scale = reciprocal(unit);
    Doubles count = floor(terms.product(0) * scale);
    HWY_UNROLL(4)
    for (int k = 1; k < Group; ++k) count = count + floor(terms.product(k) * scale);
    return {count * unit, unit};
  }

  HWY_INLINE Doubles add(const PartialSum& low, const PartialSum& high, const Doubles& c) const {
    const Doubles unit = max(max(low.unit, high.unit), precision_.power(c) * all(0x1p-26));
    const Doubles scale = reciprocal(unit);
    const Doubles kept = zero_if((abs(c) < unit) & (unit > all(least_)), c);
    return (floor(kept * scale) + floor(low.sum * scale) + floor(high.sum * scale)) * unit;
  }

  HWY_INLINE Doubles rounded(const Doubles& sum) const {
    if (accumulator_ == Type::f16) return precision_.nearest_even(sum);
    return (accumulator_ == Type::f32 ? round_to_f32(sum) : f32_top_half(sum)) + all(0.0);
  }

  std::span<const int> steps_;
  Type accumulator_;
  double least_;
  Precision precision_;
};

}  // namespace coopref::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
