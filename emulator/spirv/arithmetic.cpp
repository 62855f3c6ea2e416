// Arithmetic, bit, relational and logical instructions on scalars, vectors and ordinary matrices.
#include <algorithm>
#include <cmath>

#include "emulator/spirv/scalar_function.h"

namespace coopref::spirv {
namespace {

using MaybeBits = std::optional<Bits>;
__extension__ using Wide = __int128;

constexpr Bits low_bits(Bits count) { return count >= 64 ? ~Bits{0} : (Bits{1} << count) - 1; }

template <bool Signed, auto F>
void divide(Batch& batch) {
  const Number& number = batch.function.from;
  for (std::uint32_t i = 0; i < batch.count; ++i) {
    const Bits x = batch.in[0][i], y = batch.in[1][i];
    const Int a{x, number.signed_value(x)}, b{y, number.signed_value(y)};
    const bool overflows = Signed && b.s == -1 && x == Bits{1} << (number.width - 1);
    const bool has_value = y != 0 && !overflows;
    batch.out[i] = has_value ? static_cast<Bits>(F(a, b)) & number.mask() : 0;
    if (has_value) continue;
    batch.undefined |= lane_bit(i);
    if (!has_lane(batch.live, i)) continue;
    batch.context_of(i).report(
        Rule::integer_division,
        Signed ? fmt::format("{} / {} has no value in s{}", a.s, b.s, number.width)
               : fmt::format("{} / 0 has no value in u{}", x, number.width));
  }
}

/// The sum with its last bit set if it is inexact, so that it can be rounded again in any mode.
double odd_sum(double x, double y) {
  const double sum = x + y, part = sum - x;
  const double error = (x - (sum - part)) + (y - part);
  const bool stays = error == 0 || !std::isfinite(sum) || (std::bit_cast<Bits>(sum) & 1) != 0;
  return stays ? sum : std::nextafter(sum, error * INFINITY);
}

template <int Sign>
void add(Batch& batch) {
  if (batch.function.to.rounding == Rounding::nearest_even) {
    return on_floats<[](double x, double y) { return x + Sign * y; }>(batch);
  }
  on_floats<[](double x, double y) { return odd_sum(x, Sign * y); }>(batch);
}

void fused_multiply_add(Batch& batch) {
  if (batch.function.to.format == Type::f64) {
    return on_floats<[](double x, double y, double z) { return std::fma(x, y, z); }>(batch);
  }
  on_floats<[](double x, double y, double z) { return odd_sum(x * y, z); }>(batch);
}

double float_modulo(double x, double y) {
  const double remainder = std::fmod(x, y);
  return remainder != 0 && (remainder < 0) != (y < 0) ? remainder + y : remainder;
}

Bits reversed(Int x) {
  Bits result = 0;
  for (std::uint32_t i = 0; i < x.width; ++i) result = result << 1 | (x.u >> i & 1);
  return result;
}

MaybeBits field(Int base, Int offset, Int count, bool is_signed) {
  if (count.u > base.width || offset.u > base.width - count.u) return std::nullopt;
  if (count.u == 0) return 0;
  const Bits bits = base.u >> offset.u & low_bits(count.u);
  return is_signed && bits >> (count.u - 1) != 0 ? bits | ~low_bits(count.u) : bits;
}

MaybeBits with_field(Int base, Int insert, Int offset, Int count) {
  if (count.u > base.width || offset.u > base.width - count.u) return std::nullopt;
  if (count.u == 0) return base.u;
  const Bits mask = low_bits(count.u) << offset.u;
  return (base.u & ~mask) | (insert.u << offset.u & mask);
}

MaybeBits shifted(Int x, Int count, Bits result) {
  return count.u < x.width ? MaybeBits(result) : std::nullopt;
}

Kernel integer_kernel(Op opcode) {
  using enum Op;
  // clang-format off
  switch (opcode) {
    case OpSNegate: return on_integers<[](Int x) { return -x.u; }>;
    case OpIAdd: return on_integers<[](Int x, Int y) { return x.u + y.u; }>;
    case OpISub: return on_integers<[](Int x, Int y) { return x.u - y.u; }>;
    case OpIMul: return on_integers<[](Int x, Int y) { return x.u * y.u; }>;
    case OpUDiv: return divide<false, [](Int x, Int y) { return x.u / y.u; }>;
    case OpUMod: return divide<false, [](Int x, Int y) { return x.u % y.u; }>;
    case OpSDiv: return divide<true, [](Int x, Int y) { return x.s / y.s; }>;
    case OpSRem: return divide<true, [](Int x, Int y) { return x.s % y.s; }>;
    case OpSMod: return divide<true, [](Int x, Int y) { return (Wide{x.s % y.s} + y.s) % y.s; }>;

    case OpNot:
    case OpLogicalNot: return on_integers<[](Int x) { return ~x.u; }>;
    case OpBitwiseAnd: return on_integers<[](Int x, Int y) { return x.u & y.u; }>;
    case OpBitwiseOr: return on_integers<[](Int x, Int y) { return x.u | y.u; }>;
    case OpBitwiseXor: return on_integers<[](Int x, Int y) { return x.u ^ y.u; }>;
    case OpShiftLeftLogical:
      return on_integers<[](Int x, Int n) { return shifted(x, n, x.u << n.u % 64); }>;
    case OpShiftRightLogical:
      return on_integers<[](Int x, Int n) { return shifted(x, n, x.u >> n.u % 64); }>;
    case OpShiftRightArithmetic:
      return on_integers<[](Int x, Int n) { return shifted(x, n, x.s >> n.u % 64); }>;
    case OpBitCount: return on_integers<[](Int x) { return std::popcount(x.u); }>;
    case OpBitReverse: return on_integers<reversed>;
    case OpBitFieldInsert: return on_integers<with_field>;
    case OpBitFieldSExtract:
      return on_integers<[](Int x, Int at, Int n) { return field(x, at, n, true); }>;
    case OpBitFieldUExtract:
      return on_integers<[](Int x, Int at, Int n) { return field(x, at, n, false); }>;

    case OpIEqual:
    case OpPtrEqual:
    case OpLogicalEqual: return on_integers<[](Int x, Int y) { return x.u == y.u; }>;
    case OpINotEqual:
    case OpPtrNotEqual:
    case OpLogicalNotEqual: return on_integers<[](Int x, Int y) { return x.u != y.u; }>;
    case OpULessThan: return on_integers<[](Int x, Int y) { return x.u < y.u; }>;
    case OpSLessThan: return on_integers<[](Int x, Int y) { return x.s < y.s; }>;
    case OpULessThanEqual: return on_integers<[](Int x, Int y) { return x.u <= y.u; }>;
    case OpSLessThanEqual: return on_integers<[](Int x, Int y) { return x.s <= y.s; }>;
    case OpUGreaterThan: return on_integers<[](Int x, Int y) { return y.u < x.u; }>;
    case OpSGreaterThan: return on_integers<[](Int x, Int y) { return y.s < x.s; }>;
    case OpUGreaterThanEqual: return on_integers<[](Int x, Int y) { return x.u >= y.u; }>;
    case OpSGreaterThanEqual: return on_integers<[](Int x, Int y) { return x.s >= y.s; }>;
    default: return nullptr;
  }
  // clang-format on
}

Kernel float_kernel(Op opcode) {
  using enum Op;
  using F = double;
  // clang-format off
  switch (opcode) {
    case OpFNegate: return on_floats<[](F x) { return -x; }>;
    case OpFAdd: return add<1>;
    case OpFSub: return add<-1>;
    case OpFMul:
    case OpVectorTimesScalar:
    case OpMatrixTimesScalar: return on_floats<[](F x, F y) { return x * y; }>;
    case OpFDiv: return on_floats<[](F x, F y) { return x / y; }>;
    case OpFRem: return on_floats<[](F x, F y) { return std::fmod(x, y); }>;
    case OpFMod: return on_floats<float_modulo>;
    case OpFmaKHR: return fused_multiply_add;

    case OpIsNan: return on_floats<[](F x) { return std::isnan(x); }>;
    case OpIsInf: return on_floats<[](F x) { return std::isinf(x); }>;
    case OpFOrdEqual: return on_floats<[](F x, F y) { return x == y; }>;
    case OpFOrdNotEqual: return on_floats<[](F x, F y) { return std::islessgreater(x, y); }>;
    case OpFOrdLessThan: return on_floats<[](F x, F y) { return x < y; }>;
    case OpFOrdLessThanEqual: return on_floats<[](F x, F y) { return x <= y; }>;
    case OpFOrdGreaterThan: return on_floats<[](F x, F y) { return y < x; }>;
    case OpFOrdGreaterThanEqual: return on_floats<[](F x, F y) { return x >= y; }>;
    case OpFUnordEqual: return on_floats<[](F x, F y) { return !std::islessgreater(x, y); }>;
    case OpFUnordNotEqual: return on_floats<[](F x, F y) { return x != y; }>;
    case OpFUnordLessThan: return on_floats<[](F x, F y) { return !(x >= y); }>;
    case OpFUnordLessThanEqual: return on_floats<[](F x, F y) { return !(x > y); }>;
    case OpFUnordGreaterThan: return on_floats<[](F x, F y) { return !(x <= y); }>;
    case OpFUnordGreaterThanEqual: return on_floats<[](F x, F y) { return !(x < y); }>;
    default: return nullptr;
  }
  // clang-format on
}

/// The second member of the result of an extended operation.
Kernel high_part(Op opcode) {
  __extension__ using UnsignedWide = unsigned __int128;
  // clang-format off
  switch (opcode) {
    case Op::OpIAddCarry:
      return on_integers<[](Int x, Int y) { return low_bits(x.width) - x.u < y.u; }>;
    case Op::OpISubBorrow:
      return on_integers<[](Int x, Int y) { return x.u < y.u; }>;
    case Op::OpUMulExtended:
      return on_integers<[](Int x, Int y) { return Bits(UnsignedWide{x.u} * y.u >> x.width); }>;
    default:
      return on_integers<[](Int x, Int y) { return Bits(Wide{x.s} * y.s >> x.width); }>;
  }
  // clang-format on
}

Value extended_operation(Builder& b, const Instruction& in, Op low_part) {
  const Value x = b.value(in[0]), y = b.value(in[1]);
  return emit_composite(
      b, b.type(in.type),
      {emit(b, low_part, x, y), compute(b, high_part(in.opcode), *x.type, {x, y})});
}

/// `false && x` and `true || x` are defined whatever x is.
Value logical(Builder& b, bool is_or, const Value& x, const Value& y) {
  const Value result = emit(b, is_or ? Op::OpBitwiseOr : Op::OpBitwiseAnd, x, y);
  if (!b.dispatch.checks) return result;
  for (std::uint32_t i = 0; i < x.type->cells; ++i) {
    b.emit(
        [is_or, cell = result.cell + i, cells = std::array{x.cell + i, y.cell + i}](Subgroup& s) {
          Registers& registers = s.registers;
          if (registers[cell].undefined == 0) return;
          for (const Cell operand : cells) {
            const Mask deciding = is_or ? registers.truth(operand) : ~registers.truth(operand);
            registers.cells()[cell].undefined &=
                ~(deciding & ~registers[operand].undefined & s.active());
          }
        });
  }
  return result;
}

Value integer_dot(Builder& b, const Instruction& in, bool x_signed, bool y_signed,
                  bool accumulates) {
  const DataType& result = b.type(in.type);
  const auto factors = [&](Value vector, bool is_signed) {
    // A scalar packs four bytes.
    if (vector.type->cells == 1) {
      const DataType& byte = b.add_type(integer_type(8, is_signed));
      vector = emit_conversion(b, Op::OpBitcast, vector, b.add_type(array_type(byte, 4)));
    }
    return emit_conversion(b, is_signed ? Op::OpSConvert : Op::OpUConvert, vector,
                           b.add_type(array_type(result, vector.type->count)));
  };
  const Value products =
      emit(b, Op::OpIMul, factors(b.value(in[0]), x_signed), factors(b.value(in[1]), y_signed));
  Value sum = products[0];
  for (std::uint32_t i = 1; i < products.type->count; ++i)
    sum = emit(b, Op::OpIAdd, sum, products[i]);
  if (!accumulates) return sum;
  constexpr auto signed_sum = [](Int x, Int y) {
    const Wide highest = low_bits(x.width - 1);
    return static_cast<Bits>(std::clamp(Wide{x.s} + y.s, -highest - 1, highest));
  };
  constexpr auto unsigned_sum = [](Int x, Int y) {
    return x.u + std::min(y.u, low_bits(x.width) - x.u);
  };
  return compute(b, x_signed ? Kernel(on_integers<signed_sum>) : Kernel(on_integers<unsigned_sum>),
                 result, {sum, b.value(in[2])});
}

Value matrix_times_vector(Builder& b, const Value& matrix, const Value& vector) {
  Value sum = emit(b, Op::OpFMul, matrix[0], vector[0]);
  for (std::uint32_t i = 1; i < vector.type->count; ++i) {
    sum = compute(b, fused_multiply_add, *sum.type, {matrix[i], vector[i], sum});
  }
  return sum;
}

/// A composite with a part for each part of `source`.
template <class Make>
Value for_parts(Builder& b, const DataType& type, const Value& source, Make make) {
  std::vector<Value> parts(source.type->count);
  for (std::uint32_t i = 0; i < parts.size(); ++i) parts[i] = make(source[i]);
  return emit_composite(b, type, parts);
}

std::optional<Value> compound(Builder& b, const Instruction& in) {
  using enum Op;
  const auto x = [&] { return b.value(in[0]); };
  const auto y = [&] { return b.value(in[1]); };
  switch (in.opcode) {
    case OpLogicalAnd:
    case OpLogicalOr:
      return logical(b, in.opcode == OpLogicalOr, x(), y());
    case OpAll:
    case OpAny: {
      Value result = x()[0];
      for (std::uint32_t i = 1; i < x().type->count; ++i) {
        result = logical(b, in.opcode == OpAny, result, x()[i]);
      }
      return result;
    }
    case OpIAddCarry:
      return extended_operation(b, in, OpIAdd);
    case OpISubBorrow:
      return extended_operation(b, in, OpISub);
    case OpUMulExtended:
    case OpSMulExtended:
      return extended_operation(b, in, OpIMul);
    case OpSDot:
    case OpSDotAccSat:
      return integer_dot(b, in, true, true, in.opcode == OpSDotAccSat);
    case OpUDot:
    case OpUDotAccSat:
      return integer_dot(b, in, false, false, in.opcode == OpUDotAccSat);
    case OpSUDot:
    case OpSUDotAccSat:
      return integer_dot(b, in, true, false, in.opcode == OpSUDotAccSat);
    case OpDot:
      return emit_dot(b, x(), y());
    case OpOuterProduct:
      return for_parts(b, b.type(in.type), y(),
                       [&](const Value& v) { return emit(b, OpFMul, x(), v); });
    case OpVectorTimesMatrix:
      return for_parts(b, b.type(in.type), y(),
                       [&](const Value& v) { return emit_dot(b, x(), v); });
    case OpMatrixTimesVector:
      b.note(Caveat::order);
      return matrix_times_vector(b, x(), y());
    case OpMatrixTimesMatrix:
      b.note(Caveat::order);
      return for_parts(b, b.type(in.type), y(),
                       [&](const Value& column) { return matrix_times_vector(b, x(), column); });
    default:
      return std::nullopt;
  }
}

}  // namespace

Kernel core_kernel(Op opcode) {
  const Kernel kernel = integer_kernel(opcode);
  return kernel ? kernel : float_kernel(opcode);
}

Value emit(Builder& builder, Op opcode, const Value& x, const Value& y) {
  return compute(builder, core_kernel(opcode), *x.type, {x, y});
}

Value emit_dot(Builder& builder, const Value& x, const Value& y) {
  if (x.type->cells == 1) return emit(builder, Op::OpFMul, x, y);
  builder.note(Caveat::order);
  Value sum = emit(builder, Op::OpFMul, x[0], y[0]);
  for (std::uint32_t i = 1; i < x.type->count; ++i) {
    sum = compute(builder, fused_multiply_add, *sum.type, {x[i], y[i], sum});
  }
  return sum;
}

void note_contraction(Builder& builder, const Instruction& in) {
  if (builder.multiplies_floats &&
      !builder.module.decoration(in.result, spv::Decoration::NoContraction)) {
    builder.note(Caveat::fusion);
  }
}

bool lower_arithmetic(Builder& builder, const Instruction& in) {
  using enum Op;
  if (in.opcode == OpFAdd || in.opcode == OpFSub) note_contraction(builder, in);
  if (in.opcode == OpFDiv || in.opcode == OpFRem || in.opcode == OpFMod) {
    if (in.opcode != OpFDiv || !builder.profile.arithmetic.exact_division) {
      builder.note(Caveat::approximation);
    }
  }
  const Kernel kernel = core_kernel(in.opcode);
  const auto result =
      kernel ? compute(builder, kernel, builder.type(in.type), operands_of(builder, in))
             : compound(builder, in);
  if (result) builder.alias(in.result, *result);
  return result.has_value();
}

}  // namespace coopref::spirv
