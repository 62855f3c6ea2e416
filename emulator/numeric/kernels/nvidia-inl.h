// AlignedSum and WidenedSum, the rules of NVIDIA's tensor cores, for every input.
#if defined(COOPREF_KERNELS_NVIDIA_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COOPREF_KERNELS_NVIDIA_INL_H
#undef COOPREF_KERNELS_NVIDIA_INL_H
#else
#define COOPREF_KERNELS_NVIDIA_INL_H
#endif

#include "emulator/numeric/kernels/driver-inl.h"
#include "emulator/numeric/kernels/rounding-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coopref::HWY_NAMESPACE {

/// Which k make a block: all from 0 on, or every other pair.
enum class Pairs : std::uint8_t { all, alternate };

constexpr int kth(Pairs pairs, int index) {
  return pairs == Pairs::all ? index : index + (index & ~1);
}

class AlignedKernel : public Kernel<double> {
 public:
  AlignedKernel(const AlignedSum& rule, MulAddTypes types)
      : length_(rule.block),
        last_place_(power_of_two(-rule.fraction_bits)),
        floor_(rule.exponent_floor ? power_of_two(*rule.exponent_floor) : no_power),
        rounding_(rule.rounding),
        accumulator_(types.accumulator),
        result_(types.accumulator, std::min(rule.result_fraction_bits.value_or(23),
                                            format_of(types.accumulator).fraction_bits)) {
    block = rule.block;
    nan = default_nan(types.accumulator);
    use_powers(types.a, types.b);
  }

  template <Pairs Taken = Pairs::all>
  HWY_INLINE void step(const Band<double>& band, Doubles* c) const {
    for (int i = 0; i < band.size(); ++i) c[i] = sum(band[i], Taken, c[i]);
  }

  /// IEEE addition in the accumulator's type, where x is not -0. Rounding first to a double is
  /// harmless, as that has more than twice the bits.
  HWY_INLINE Doubles add(const Doubles& x, const Doubles& y) const {
    return accumulator_.nearest_even(x + y);
  }

 protected:
  HWY_INLINE Doubles least_top(const Doubles& c) const {
    return max(zero_if(equal(c, all(0.0)), accumulator_.power(c)), all(floor_));
  }

  HWY_INLINE Doubles rounded(const Doubles& sum) const {
    return rounding_ == Rounding::toward_zero ? result_.toward_zero(sum)
                                              : result_.nearest_even(sum);
  }

  double last_place() const { return last_place_; }

 private:
  HWY_INLINE Doubles sum(const Terms<double>& terms, Pairs taken, const Doubles& c) const {
    Doubles top = least_top(c);
    for (int i = 0; i < length_; ++i) top = max(top, terms.power(kth(taken, i)));
    const Doubles unit = top * all(last_place_), scale = reciprocal(unit);
    Doubles count = trunc(c * scale);
    for (int i = 0; i < length_; ++i) count = count + trunc(terms.product(kth(taken, i)) * scale);
    return rounded(count * unit);
  }

  int length_;
  double last_place_, floor_;
  Rounding rounding_;
  Precision accumulator_, result_;
};

/// AlignedSum whose terms are runs of products. A run has the exponent of its scales alone, unless
/// all its products are zero.
class RunKernel : public AlignedKernel {
 public:
  RunKernel(const AlignedSum& rule, MulAddTypes types)
      : AlignedKernel(rule, types), run_(*rule.run) {
    a_intake.unit_powers = b_intake.unit_powers = true;
  }

  void prepare(Rows<double>& rows, int depth) const {
    for (auto& powers : rows.power) {
      for (int first = 0; first < depth; first += run_)
        summarize(hn::CappedTag<double, 1>(), powers + first);
    }
  }

  void prepare(Columns<double>& columns, int depth) const {
    for (int first = 0; first < depth; first += run_) {
      summarize(hn::ScalableTag<double>(), reinterpret_cast<double*>(&columns.power[first]));
    }
  }

  HWY_INLINE Doubles step(const Terms<double>& terms, const Doubles& c) const {
    Doubles top = least_top(c);
    for (int first = 0; first < block; first += run_) {
      const auto both = as<std::int64_t>(terms.a_power(first + 1) & terms.b_power(first + 1));
      top = max(top, as<double>(zero_if(equal(both, all<std::int64_t>(0)),
                                        as<std::int64_t>(terms.power(first)))));
    }
    const Doubles unit = top * all(last_place()), scale = reciprocal(unit);
    Doubles sum = trunc(c * scale);
    for (int first = 0; first < block; first += run_) {
      Doubles even = all(0.0), odd = all(0.0);
      for (int k = first; k < first + run_; k += 2) {
        even = mul_add(terms.a(k), terms.b(k), even);
        odd = mul_add(terms.a(k + 1), terms.b(k + 1), odd);
      }
      sum = sum + trunc((even + odd) * scale);
    }
    return rounded(sum * unit);
  }

 private:
  /// Replaces a run's first two powers with its scale's, and with a bit for each non-zero element.
  template <class Tag>
  HWY_INLINE void summarize(Tag tag, double* powers) const {
    auto largest = hn::Zero(tag), elements = hn::Zero(tag);
    for (int k = 0; k < run_; ++k) {
      const auto power = hn::Load(tag, powers + k * hn::Lanes(tag));
      const auto bit = hn::Set(tag, std::bit_cast<double>(Bits{1} << k));
      largest = hn::Max(largest, power);
      elements = elements | hn::IfThenElseZero(power > hn::Zero(tag), bit);
    }
    hn::Store(largest, tag, powers);
    hn::Store(elements, tag, powers + hn::Lanes(tag));
  }

  int run_;
};

/// WidenedSum, on a kernel for its halves.
template <class Aligned>
struct WidenedKernel : Aligned {
  using T = Aligned::Lane;

  WidenedKernel(const WidenedSum& rule, MulAddTypes types) : Aligned(rule.half, types) {
    this->block = 2 * rule.half.block;
    this->use_powers(Type::f16, Type::f16);
  }

  HWY_INLINE void step(const Band<T>& band, TileOf<T>* c) {
    TileOf<T> sums[band_tiles<T>];
    for (TileOf<T>& sum : sums) sum = all(T{0});
    for (const int first : {0, 2}) Aligned::template step<Pairs::alternate>(band.from(first), sums);
    for (int i = 0; i < band.size(); ++i) c[i] = this->add(sums[i], c[i]);
  }
};

}  // namespace coopref::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
