// Cutting and rounding, mostly in double lanes. There every product of two f32 is exact and in
// range, as is every sum of aligned terms, and infinities and NaNs pass through by themselves.
#if defined(COOPREF_KERNELS_ROUNDING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COOPREF_KERNELS_ROUNDING_INL_H
#undef COOPREF_KERNELS_ROUNDING_INL_H
#else
#define COOPREF_KERNELS_ROUNDING_INL_H
#endif

#include "emulator/numeric/format.h"
#include "emulator/numeric/kernels/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coopref::HWY_NAMESPACE {

// Bounds for the power that terms are aligned to, beyond any that finite non-zero terms give.
inline constexpr double no_power = 0x1p-700;
inline constexpr double special_power = 0x1p700;

/// Toward zero, to a multiple of the power of two `unit`.
HWY_INLINE Doubles cut(const Doubles& x, const Doubles& unit) {
  return trunc(x * reciprocal(unit)) * unit;
}

/// Toward minus infinity, to a multiple of the power of two `unit`.
HWY_INLINE Doubles down(const Doubles& x, const Doubles& unit) {
  return floor(x * reciprocal(unit)) * unit;
}

/// The f16 nearest to count * unit, and +0 for every zero. A long count first has its low byte
/// folded into a sticky bit, so that the way through f32 is exact.
HWY_INLINE Floats nearest_f16(const Ints& count, const Floats& unit) {
  const Ints low = zero_if(abs(count) < all(1 << 24), all(0xFF));
  return round_to_f16(to_float(and_not(low, count | ((count & low) + low))) * unit) + all(0.0F);
}

/// A float format narrower than f64, perhaps with fewer fraction bits than it stores.
class Precision {
 public:
  explicit Precision(Type type) : Precision(type, format_of(type).fraction_bits) {}
  Precision(Type type, int fraction_bits)
      : least_(power_of_two(format_of(type).min_exponent())),
        last_place_(power_of_two(-fraction_bits)),
        shifter_(0x1.8p52 * last_place_),
        to_limit_(power_of_two(1023 - format_of(type).max_exponent())),
        from_limit_(1 / to_limit_) {}

  /// As if exponents had no lower bound.
  Precision without_subnormals() const {
    Precision result = *this;
    result.least_ = no_power;
    return result;
  }

  /// 2^e(x), where a zero has the exponent of the subnormals.
  HWY_INLINE Doubles power(const Doubles& x) const {
    return min(max(lead(x), all(least_)), all(special_power));
  }

  /// Both roundings overflow to infinity, and give +0 for every zero.
  HWY_INLINE Doubles nearest_even(const Doubles& x) const {
    const Doubles shifter = power(x) * all(shifter_);  // its last place is the format's
    return overflow((x + shifter) - shifter);
  }
  HWY_INLINE Doubles toward_zero(const Doubles& x) const {
    return overflow(cut(x, power(x) * all(last_place_))) + all(0.0);
  }

  /// Infinity for what lies above the format's last binade.
  HWY_INLINE Doubles overflow(const Doubles& x) const {
    return x * all(to_limit_) * all(from_limit_);
  }

 private:
  double least_, last_place_, shifter_, to_limit_, from_limit_;
};

}  // namespace coopref::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
