// Integer products, modulo 2^32.
#if defined(COOPREF_KERNELS_INTEGER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COOPREF_KERNELS_INTEGER_INL_H
#undef COOPREF_KERNELS_INTEGER_INL_H
#else
#define COOPREF_KERNELS_INTEGER_INL_H
#endif

#include "emulator/numeric/kernels/driver-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coopref::HWY_NAMESPACE {

struct IntegerKernel : Kernel<std::int32_t> {
  HWY_INLINE Ints step(const Terms<Lane>& terms, const Ints& c) const {
    return c + terms.product(0);
  }
};

/// For operands of at most 8 bits. A lane holds two consecutive k as 16-bit halves, whose products
/// one instruction makes and adds.
struct SmallIntegerKernel : Kernel<std::int32_t> {
  static constexpr int length = 32;

  SmallIntegerKernel() { block = length; }

  void prepare(Rows<Lane>& rows, int depth) const {
    const hn::ScalableTag<Lane> tag;
    for (auto& row : rows.value) {
      for (int k = 0; k < depth; k += lanes<Lane>) {
        // The odd lane's low half goes into the even lane's high half.
        const auto pairs = as<std::uint64_t>(hn::Load(tag, row + k) & broadcast(0xFFFF));
        hn::Store(as<Lane>(pairs | hn::ShiftRight<16>(pairs)), tag, row + k);
      }
    }
  }

  void prepare(Columns<Lane>& columns, int depth) const {
    for (int k = 0; k < depth; k += 2) {
      columns.value[k] =
          (columns.value[k] & broadcast(0xFFFF)) | hn::ShiftLeft<16>(columns.value[k + 1]);
    }
  }

  HWY_INLINE Ints step(const Terms<Lane>& terms, Ints c) const {
    HWY_UNROLL(16)
    for (int k = 0; k < length; k += 2)
      c = c + mul_add_pairs(as<std::int16_t>(terms.a(k)), as<std::int16_t>(terms.b(k)));
    return c;
  }
};

}  // namespace coopref::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
