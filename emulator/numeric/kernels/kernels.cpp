#include "emulator/numeric/kernels/kernels.h"

#include "emulator/numeric/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emulator/numeric/kernels/kernels.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each target
#include <hwy/highway.h>

#include "emulator/numeric/float_environment.h"
#include "emulator/numeric/kernels/amd-inl.h"
#include "emulator/numeric/kernels/ieee-inl.h"
#include "emulator/numeric/kernels/integer-inl.h"
#include "emulator/numeric/kernels/nvidia-inl.h"
#include "emulator/numeric/kernels/nvidia_fast-inl.h"
#include "emulator/numeric/kernels/rdna4_fast-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coopref::HWY_NAMESPACE {
namespace {

/// Chooses the kernel for a rule. Where two are named, the first is faster but may give up.
struct Chooser {
  const Product& product;
  MulAddTypes types;
  Workspace& workspace;

  template <class K>
  bool use(K&& kernel) const {
    return run(std::forward<K>(kernel), product, workspace);
  }

  bool operator()(const ExactSum& rule) const {
    const std::uint32_t operand_size = std::max(size_of(types.a), size_of(types.b));
    if (!is_float(types.accumulator)) {
      return operand_size == 1 ? use(SmallIntegerKernel()) : use(IntegerKernel());
    }
    if (rule.block == 1) {
      if (types.accumulator == Type::f64) return use(FusedKernel<double>(types));
      if (types.accumulator == Type::f32 && operand_size <= 4)
        return use(FusedKernel<float>(types));
    }
    return use(ExactKernel(rule, product));
  }

  bool operator()(const RoundedSum& rule) const { return use(RoundedKernel(rule, types)); }

  template <int Length>
  bool use_fast(const AlignedSum& rule) const {
    if (rule.block != Length || !has_fast_kernel(rule, types)) return false;
    if (types.accumulator == Type::f16)
      return use(FastAlignedKernel<Length, Type::f16>(rule, types));
    const DirectedRounding<FE_TOWARDZERO> mode;
    return use(FastAlignedKernel<Length, Type::f32, true>(rule, types));
  }

  bool use_fast(const WidenedSum& rule) const {
    if (rule.half.block != 16 || !has_fast_kernel(rule.half, types)) return false;
    return types.accumulator == Type::f32
               ? use(WidenedKernel<FastAlignedKernel<16, Type::f32>>(rule, types))
               : use(WidenedKernel<FastAlignedKernel<16, Type::f16>>(rule, types));
  }

  bool operator()(const AlignedSum& rule) const {
    if (rule.run) return use(RunKernel(rule, types));
    return use_fast<4>(rule) || use_fast<8>(rule) || use_fast<16>(rule) || use_fast<32>(rule) ||
           use(AlignedKernel(rule, types));
  }

  bool operator()(const WidenedSum& rule) const {
    return use_fast(rule) || use(WidenedKernel<AlignedKernel>(rule, types));
  }

  bool operator()(const Cdna3Sum& rule) const { return use(Cdna3Kernel(rule, types)); }
  bool operator()(const Rdna3Sum&) const {
    return (has_f32_products(types) && use(FastRdna3Kernel(types))) || use(Rdna3Kernel(types));
  }
  bool operator()(const Rdna4Sum& rule) const {
    if (FastRdna4Kernel::fits(rule, product)) {
      const DirectedRounding<FE_DOWNWARD> mode;
      if (use(FastRdna4Kernel(rule, types))) return true;
    }
    return rule.group == 2 ? use(Rdna4Kernel<2>(rule, types)) : use(Rdna4Kernel<4>(rule, types));
  }
};

void choose_and_run(const Summation& summation, const Product& product) {
  thread_local Workspace workspace;
  std::visit(Chooser{product, product.types, workspace}, summation);
}

}  // namespace
}  // namespace coopref::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coopref {

HWY_EXPORT(choose_and_run);

void run_kernel(const Summation& summation, const Product& product) {
  HWY_DYNAMIC_DISPATCH(choose_and_run)(summation, product);
}

}  // namespace coopref
#endif
