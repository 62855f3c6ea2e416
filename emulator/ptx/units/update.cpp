#include "emulator/ptx/units/update.h"

#include <cmath>

namespace coopref::ptx {
namespace {

ScalarOp operation_for(Reduction reduction, Type format) {
  using enum ScalarOp;
  const auto by_kind = [&](ScalarOp on_floats, ScalarOp on_signed, ScalarOp on_unsigned) {
    return is_float(format) ? on_floats : is_signed_integer(format) ? on_signed : on_unsigned;
  };
  // clang-format off
  switch (reduction) {
    case Reduction::min: return by_kind(fmin, smin, umin);
    case Reduction::max: return by_kind(fmax, smax, umax);
    case Reduction::bit_and: return bit_and;
    case Reduction::bit_or: return bit_or;
    case Reduction::bit_xor: return bit_xor;
    default: return by_kind(fadd, iadd, iadd);
  }
  // clang-format on
}

}  // namespace

Update::Update(Reduction reduction, ScalarType type)
    : reduction_(reduction), function_{operation_for(reduction, type.format), type, type} {}

Bits Update::operator()(Storage storage, Bits old, Bits operand, Bits comparator) const {
  // clang-format off
  switch (reduction_) {
    case Reduction::inc: return old >= operand ? 0 : old + 1;
    case Reduction::dec: return old == 0 || old > operand ? operand : old - 1;
    case Reduction::exchange: return operand;
    case Reduction::compare_exchange: return old == comparator ? operand : old;
    default: break;
  }
  // clang-format on
  // Sums of f32 flush subnormals in global memory, and not in shared memory (ISA 9.7.13.5).
  ScalarFunction function = function_;
  function.from.flush = function.to.flush = function.op == ScalarOp::fadd &&
                                            function.to.format == Type::f32 &&
                                            storage == Storage::buffer;
  const Bits result = function.bits({old, operand});
  const auto is_nan = [](Bits bits) { return std::isnan(std::bit_cast<double>(bits)); };
  if (function.to.format != Type::f64 || !is_nan(result)) return result;
  // On an H100 the L2 cache adds by itself, and hands on a NaN as it is. A thread quiets it.
  constexpr Bits quiet = Bits{1} << 51, invalid = 0xFFF8'0000'0000'0000;
  if (storage == Storage::buffer) return is_nan(operand) ? operand : is_nan(old) ? old : invalid;
  return is_nan(old) ? old | quiet : is_nan(operand) ? operand | quiet : invalid;
}

}  // namespace coopref::ptx
