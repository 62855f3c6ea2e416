// The families that IEEE 754 alone describes: ExactSum and RoundedSum.
#if defined(COOPREF_KERNELS_IEEE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COOPREF_KERNELS_IEEE_INL_H
#undef COOPREF_KERNELS_IEEE_INL_H
#else
#define COOPREF_KERNELS_IEEE_INL_H
#endif

#include "emulator/numeric/exact.h"
#include "emulator/numeric/kernels/driver-inl.h"
#include "emulator/numeric/kernels/rounding-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coopref::HWY_NAMESPACE {

/// ExactSum with blocks of one, where T is the accumulator's type.
template <class T>
struct FusedKernel : Kernel<T> {
  static constexpr int length = 8;

  explicit FusedKernel(MulAddTypes types) {
    this->block = length;
    this->nan = default_nan(types.accumulator);
  }

  HWY_INLINE TileOf<T> step(const Terms<T>& terms, TileOf<T> c) const {
    for (int k = 0; k < length; ++k) c = fused_mul_add(terms.a(k), terms.b(k), c);
    return c;
  }
};

/// Keeps each sum exactly as two doubles. The few results that need more go to big integers.
class ExactKernel : public Kernel<double> {
 public:
  struct State {
    Doubles high, low;
    Doubles lost;  // positive once high + low is not the sum
  };

  ExactKernel(const ExactSum& rule, const Product& product)
      : rule_(rule),
        product_(product),
        long_operands_(product.types.a == Type::f64 || product.types.b == Type::f64),
        long_results_(product.types.accumulator == Type::f64),
        precision_(long_results_ ? Type::f32 : product.types.accumulator) {
    block = rule.block.value_or(8);
    nan = default_nan(product.types.accumulator);
  }

  HWY_INLINE State start(const Doubles& c) const { return {c, all(0.0), all(0.0)}; }

  HWY_INLINE void step(const Band<double>& band, State* sums) const {
    for (int i = 0; i < band.size(); ++i) {
      if (HWY_UNLIKELY(long_operands_ || !add_plainly(band[i], sums[i])))
        sums[i] = careful_step(band[i], sums[i]);
    }
  }

  HWY_NOINLINE Doubles finish(const State& sum, std::size_t row, std::size_t column) const {
    Doubles result = rounded(sum);
    if (!any_above(sum.lost, 0)) return result;
    for (std::size_t i = 0; i < tile_rows && row + i < product_.m; ++i) {
      for (std::size_t j = 0; j < lanes<double> && column + j < product_.n; ++j) {
        if (hn::ExtractLane(sum.lost.row[i], j) == 0) continue;
        result.row[i] =
            hn::InsertLane(result.row[i], j, exact_result(rule_, product_, row + i, column + j));
      }
    }
    return result;
  }

 private:
  /// Most additions are exact. In one that is not, taking away the larger term shows it, and the
  /// sum is left as it was.
  HWY_INLINE bool add_plainly(const Terms<double>& terms, State& sum) const {
    Doubles high = sum.high, doubt = sum.low;
    for (int k = 0; k < block; ++k) {
      const Doubles old = high, product = terms.product(k);
      high = old + product;
      doubt = doubt | (high - old - product) | (high - product - old);
    }
    const auto exact = equal(doubt, all(0.0));
    if (HWY_UNLIKELY(!every(exact) && any(and_not(exact, is_finite(high))))) return false;
    sum.high = rule_.block ? rounded(high) : high;
    return true;
  }

  /// Returns the rounding error (Knuth's TwoSum), which is NaN if the sum is not finite.
  static HWY_INLINE Doubles add(Doubles& sum, const Doubles& term) {
    const Doubles old = sum;
    sum = old + term;
    const Doubles taken = sum - old;
    return (old - (sum - taken)) + (term - taken);
  }

  HWY_NOINLINE State careful_step(Terms<double> terms, State sum) const {
    for (int k = 0; k < block; ++k) {
      if (long_operands_) sum.lost = max(sum.lost, beyond_f32(terms.a(k)) + beyond_f32(terms.b(k)));
      const Doubles error = add(sum.high, terms.product(k));
      const Doubles lost = abs(add(sum.low, zero_if(is_nan(error), error)));
      sum.lost = select(lost > sum.lost, lost, sum.lost);
    }
    return rule_.block ? State{rounded(sum), all(0.0), sum.lost} : sum;
  }

  /// 1 for a value that is no f32, so that its products may be inexact; otherwise 0.
  static HWY_INLINE Doubles beyond_f32(const Doubles& x) {
    return zero_if(equal(round_to_f32(x), x), all(1.0));
  }

  HWY_INLINE Doubles rounded(const Doubles& x) const {
    if (product_.types.accumulator == Type::f32) return round_to_f32(x);
    return long_results_ ? x : copy_sign(precision_.nearest_even(x), x);
  }

  /// Goes through a double that is rounded to odd, which then rounds as the exact sum does.
  HWY_NOINLINE Doubles rounded(const State& sum) const {
    Doubles high = sum.high;
    const Doubles error = add(high, select(equal(sum.low, all(0.0)), all(-0.0), sum.low));
    if (long_results_) return high;
    const auto toward_zero =
        as<std::int64_t>(high) + shift_right<63>(as<std::int64_t>(high ^ error));
    return rounded(
        select(abs(error) > all(0.0), as<double>(toward_zero | all<std::int64_t>(1)), high));
  }

  ExactSum rule_;
  const Product& product_;
  bool long_operands_, long_results_;
  Precision precision_;
};

/// In f32 lanes. An f16 sum is rounded twice, which is harmless with more than twice the bits.
class RoundedKernel : public Kernel<float> {
 public:
  RoundedKernel(const RoundedSum& rule, MulAddTypes types)
      : rule_(rule),
        half_(types.accumulator == Type::f16),
        least_(static_cast<float>(least_normal(types.accumulator))) {
    block = rule.block;
    nan = default_nan(types.accumulator);
    a_intake = intake(types.a);
    b_intake = intake(types.b);
    c_intake = intake(types.accumulator);
  }

  HWY_INLINE Floats step(const Terms<float>& terms, const Floats& c) const {
    Floats sum = product(terms, 0);
    if (rule_.order == RoundedSum::Order::pairwise && block == 4) {
      sum = rounded(rounded(sum + product(terms, 1)) +
                    rounded(product(terms, 2) + product(terms, 3)));
    } else {
      for (int k = 1; k < block; ++k) sum = rounded(sum + product(terms, k));
    }
    return rounded(sum + c);
  }

 private:
  Intake intake(Type type) const {
    if (rule_.zero_subnormal_inputs) return {.flush_below = least_normal(type), .keep_sign = false};
    return {.flush_below = rule_.flush_subnormals ? least_ : 0};
  }

  HWY_INLINE Floats product(const Terms<float>& terms, int k) const {
    return rounded(terms.product(k));
  }

  HWY_INLINE Floats rounded(Floats x) const {
    if (half_) x = round_to_f16(x);
    return rule_.flush_subnormals ? select(abs(x) < all(least_), x & all(-0.0F), x) : x;
  }

  RoundedSum rule_;
  bool half_;
  float least_;
};

}  // namespace coopref::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
