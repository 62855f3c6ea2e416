// Rdna4Sum again, for groups of two and an f32 accumulator, while the processor rounds down.
//
// The larger product of a group has no bits below the group's last place. So rounding both down
// there, and their sum down to the step's last place, is the same as rounding the exact sum down
// once. An addition does that, if the other addend is so large that it has that last place.
// The kernel gives up on finite operands outside 2^-40 to 2^40.
#if defined(COOPREF_KERNELS_RDNA4_FAST_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COOPREF_KERNELS_RDNA4_FAST_INL_H
#undef COOPREF_KERNELS_RDNA4_FAST_INL_H
#else
#define COOPREF_KERNELS_RDNA4_FAST_INL_H
#endif

#include "emulator/numeric/kernels/amd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coopref::HWY_NAMESPACE {

class FastRdna4Kernel : public RdnaKernel<double> {
 public:
  static bool fits(const Rdna4Sum& rule, const Product& product) {
    return rule.group == 2 && product.types.accumulator == Type::f32 &&
           has_f32_products(product.types) && !product.scaling && product.k > 0;
  }

  FastRdna4Kernel(const Rdna4Sum& rule, MulAddTypes types) : RdnaKernel(types), steps_(rule.steps) {
    block = 4 * static_cast<int>(steps_.size());
  }

  // Exponents are the top 16 bits of an f64, and quarter i of a lane belongs to row i of the tile.
  // A holds them in the powers of row 0, and B what to subtract to get those of four times the
  // product's power. With a zero on either side, that comes out far below any other.

  HWY_INLINE void prepare(Rows<double>& rows, int depth) {
    const hn::ScalableTag<double> tag;
    for (int k = 0; k < depth; k += lanes<double>) {
      auto fields = broadcast(std::uint64_t{0});
      HWY_UNROLL(4)
      for (const double* row : rows.power)
        fields = hn::ShiftRight<16>(fields) | checked(hn::Load(tag, row + k));
      hn::Store(as<double>(as<std::uint16_t>(fields) + quarters(limit + 2)), tag,
                &rows.power[0][k]);
    }
  }

  HWY_INLINE void prepare(Columns<double>& columns, int depth) {
    for (Vector<double>& power : std::span(columns.power, depth)) {
      const auto fields = hn::Per4LaneBlockShuffle<3, 3, 3, 3>(as<std::uint16_t>(checked(power)));
      power = as<double>(quarters(limit + 1023) - fields);
    }
  }

  HWY_INLINE Doubles start(const Doubles& c) {
    special_ |= !every(is_finite(c));
    return c;
  }

  HWY_INLINE void step(const Band<double>& block_band, Doubles* c) const {
    for (const int first : steps_) {
      const Band<double> band = block_band.from(first);
      if (HWY_UNLIKELY(special_)) {
        for (int i = 0; i < band.size(); ++i) {
          const Doubles sum = add(band[i], c[i], min(lead(c[i]), all(special_power)));
          c[i] = with_nans(sum, band[i], 4, c[i]);
        }
      } else {
        for (int i = 0; i < band.size(); ++i) c[i] = add(band[i], c[i], lead(c[i]));
      }
    }
  }

  /// Rounding down has made every zero -0.
  HWY_INLINE Doubles finish(const Doubles& sum, int /*row*/, int /*column*/) {
    return zero_if(equal(sum, all(0.0)), sum);
  }

 private:
  static constexpr int limit = 40;

  static HWY_INLINE Vector<std::uint16_t> quarters(int exponent) {
    return broadcast(static_cast<std::uint16_t>(exponent << 4));
  }

  /// The bits of a power, with 0 for what is not finite.
  HWY_INLINE Vector<std::uint64_t> checked(Vector<double> power) {
    special_ |= any_lane(hn::IsNegative(as<std::int64_t>(power)));
    const auto tiny = hn::And(power > broadcast(0.0), power < broadcast(power_of_two(-limit)));
    gave_up |= any_lane(hn::Or(tiny, power >= broadcast(power_of_two(limit))));
    return as<std::uint64_t>(hn::Abs(power));
  }

  /// Four times the largest power among the step's products.
  static HWY_INLINE Doubles top_power(const Terms<double>& terms) {
    const auto of = [&](int k) HWY_ATTR {
      return hn::SaturatedSub(as<std::uint16_t>(terms.a_power(k).row[0]),
                              as<std::uint16_t>(terms.b_power(k).row[0]));
    };
    const auto fields = as<std::uint64_t>(hn::Max(hn::Max(of(0), of(1)), hn::Max(of(2), of(3))));
    return tile(as<double>(hn::ShiftLeft<48>(fields)),
                lanewise::lead(as<double>(hn::ShiftLeft<32>(fields))),
                lanewise::lead(as<double>(hn::ShiftLeft<16>(fields))),
                lanewise::lead(as<double>(fields)));
  }

  static HWY_INLINE Doubles add(const Terms<double>& terms, const Doubles& c,
                                const Doubles& c_power) {
    const Doubles top = max(top_power(terms), c_power);  // 2^26 last places
    const Doubles kept = zero_if(c_power * all(0x1p26) < top, c);
    Doubles sum = mul_add(top, all(0x1.8p26), kept);
    sum = sum + mul_add(terms.a(0), terms.b(0), terms.product(1));
    sum = sum + mul_add(terms.a(2), terms.b(2), terms.product(3));
    // To the nearest f32, on the bits. No sum overflows, and a subnormal one is c.
    constexpr std::uint64_t one = 1, dropped = (one << 29) - 1;
    const auto bits = as<std::uint64_t>(mul_add(top, all(-0x1.8p26), sum));
    return as<double>((bits + all(dropped / 2) + (shift_right<29>(bits) & all(one))) &
                      all(~dropped));
  }

  std::span<const int> steps_;
  bool special_ = false;  // whether an infinity or a NaN has been seen
};

}  // namespace coopref::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
