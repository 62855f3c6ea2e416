// Arithmetic, bit, relational and logical instructions on scalars, vectors and ordinary matrices.
#include "emulator/spirv/arithmetic.h"

#include <algorithm>

#include "emulator/matrix/scalar.h"
#include "emulator/spirv/formulas.h"

namespace coopref::spirv {
namespace {

/// The operation of a comparison that is another with its operands exchanged.
std::optional<ScalarOp> mirrored_operation(Op opcode) {
  using enum ScalarOp;
  // clang-format off
  switch (opcode) {
    case Op::OpUGreaterThan: return uless;
    case Op::OpSGreaterThan: return sless;
    case Op::OpUGreaterThanEqual: return uless_equal;
    case Op::OpSGreaterThanEqual: return sless_equal;
    case Op::OpFOrdGreaterThan: return fless;
    case Op::OpFOrdGreaterThanEqual: return fless_equal;
    case Op::OpFUnordLessThan: return fnot_less_equal;
    case Op::OpFUnordLessThanEqual: return fnot_less;
    default: return std::nullopt;
  }
  // clang-format on
}

bool is_floating(const DataType& type) { return type.scalar().is(DataType::Kind::floating); }

/// Gives the result its value before the run, where that is known. A constant that has no value is
/// merely undefined, since it may belong to code that never runs.
bool fold_constant(Builder& b, const simt::Compute& step, const std::vector<Value>& operands) {
  const simt::Scalar result{step.result, step.function.to.width};
  ScalarOperands values{};
  std::size_t known = 0;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    values[k] = b.bits(operands[k]);
    if (!b.is_known(operands[k])) continue;
    ++known;
    // `false && x` and `true || x` do not depend on x.
    const ScalarOp op = step.function.op;
    if (result.width == 1 && op == (values[k] == 0 ? ScalarOp::bit_and : ScalarOp::bit_or)) {
      b.set_constant(result, values[k]);
      return true;
    }
  }
  const auto value = known == operands.size() ? step.function.value(values) : std::nullopt;
  if (!b.folding() && (!value || step.watched)) return false;
  b.set_constant(result, step.function.bits(values), value.has_value());
  return true;
}

std::optional<Value> fold_counted(Builder& b, const ScalarFunction& function,
                                  const DataType& result, const std::vector<Value>& operands) {
  const auto is_counted = [&](const Value& operand) { return b.is_counted(operand); };
  if (is_floating(result) || !result.is_scalar() || result.words != 1 ||
      std::ranges::none_of(operands, is_counted))
    return std::nullopt;
  // One constant may decide these, and then the result is a constant too.
  if (result.width == 1 && (function.op == ScalarOp::bit_and || function.op == ScalarOp::bit_or))
    return std::nullopt;
  ScalarOperands values{};
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (!is_counted(operands[k]) && !b.is_known(operands[k])) return std::nullopt;
    values[k] = b.bits(operands[k]);
  }
  const auto value = function.value(values);
  if (!value) return std::nullopt;
  return b.counted(result, static_cast<simt::Word>(*value));
}

/// What an instruction promises of its operands counts only where breaches are looked for.
Value lower_core(Builder& b, const Instruction& in, ScalarOp op) {
  std::vector<Value> operands = operands_of(b, in);
  const DataType& result = b.type(in.type);
  ScalarFunction function{op, scalar_type_of(b, *b.value(in[0]).type), scalar_type_of(b, result)};
  if (b.program.checks) {
    const auto has = [&](spv::Decoration which) {
      return b.module.decoration(in.result, which).has_value();
    };
    function.no_signed_wrap = has(spv::Decoration::NoSignedWrap);
    function.no_unsigned_wrap = has(spv::Decoration::NoUnsignedWrap);
    // Vulkan, Precision and Operation of SPIR-V Instructions, without maintenance8.
    function.no_negative_operands = op == ScalarOp::smodulo || op == ScalarOp::sremainder;
  }
  // Indices are mostly divided by powers of two, for which a shift or a mask is faster.
  if ((op == ScalarOp::udivide || op == ScalarOp::uremainder) && operands.size() == 2 &&
      b.is_known(operands[1]) && std::has_single_bit(b.bits(operands[1]))) {
    const Bits divisor = b.bits(operands[1]);
    const bool divides = op == ScalarOp::udivide;
    function.op = divides ? ScalarOp::ushift_right : ScalarOp::bit_and;
    operands[1] = b.constant(*operands[1].type, divides ? std::countr_zero(divisor) : divisor - 1);
  }
  return compute(b, function, result, operands);
}

Value integer_dot(Builder& b, const Instruction& in, bool x_signed, bool y_signed,
                  bool accumulates) {
  const DataType& result = b.type(in.type);
  const auto factors = [&](Value vector, bool is_signed) {
    // A scalar packs four bytes.
    if (vector.type->is_scalar()) {
      vector = emit_conversion(b, Op::OpBitcast, vector, b.add_type(array_type(b.integer(8), 4)));
    }
    return emit_conversion(b, is_signed ? Op::OpSConvert : Op::OpUConvert, vector,
                           b.add_type(array_type(result, vector.type->count)));
  };
  const Value products =
      compute(b, ScalarOp::imultiply,
              {factors(b.value(in[0]), x_signed), factors(b.value(in[1]), y_signed)});
  Value sum = products[0];
  for (std::uint32_t i = 1; i < products.type->count; ++i) {
    sum = compute(b, ScalarOp::iadd, {sum, products[i]});
  }
  if (!accumulates) return sum;
  return compute(b, x_signed ? ScalarOp::ssaturating_add : ScalarOp::usaturating_add,
                 {sum, b.value(in[2])});
}

/// The sum of the products of the parts.
Value weighted_sum(Builder& b, const Value& parts, const Value& weights) {
  if (const auto spelt = emit_dot_by_formula(b, parts, weights)) return *spelt;
  b.note(Inexactness::order);
  Value sum = compute(b, ScalarOp::fmultiply, {parts[0], weights[0]});
  for (std::uint32_t i = 1; i < weights.type->count; ++i) {
    sum = compute(b, ScalarOp::fma, {parts[i], weights[i], sum});
  }
  return sum;
}

std::optional<Value> compound(Builder& b, const Instruction& in) {
  using enum Op;
  using enum ScalarOp;
  const auto x = [&] { return b.value(in[0]); };
  const auto y = [&] { return b.value(in[1]); };
  const auto both = [&](ScalarOp low, ScalarOp high) {
    return emit_composite(b, b.type(in.type),
                          {compute(b, low, {x(), y()}), compute(b, high, {x(), y()})});
  };
  const auto for_parts_of_y = [&](auto make) {
    std::vector<Value> parts(y().type->count);
    for (std::uint32_t i = 0; i < parts.size(); ++i) parts[i] = make(y()[i]);
    return emit_composite(b, b.type(in.type), parts);
  };
  switch (in.opcode) {
    case OpAll:
    case OpAny: {
      Value result = x()[0];
      for (std::uint32_t i = 1; i < x().type->count; ++i) {
        result = compute(b, in.opcode == OpAny ? bit_or : bit_and, {result, x()[i]});
      }
      return result;
    }
    case OpIAddCarry:
      return both(iadd, ucarry);
    case OpISubBorrow:
      return both(isubtract, uless);
    case OpUMulExtended:
      return both(imultiply, uhigh_product);
    case OpSMulExtended:
      return both(imultiply, shigh_product);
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
    case OpMatrixTimesVector:
      return weighted_sum(b, x(), y());
    case OpOuterProduct:
      return for_parts_of_y([&](const Value& part) { return compute(b, fmultiply, {x(), part}); });
    case OpVectorTimesMatrix:
    case OpMatrixTimesMatrix:
      return for_parts_of_y([&](const Value& column) { return weighted_sum(b, x(), column); });
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<ScalarOp> core_operation(Op opcode) {
  using enum ScalarOp;
  // clang-format off
  switch (opcode) {
    case Op::OpSNegate: return inegate;
    case Op::OpIAdd: return iadd;
    case Op::OpISub: return isubtract;
    case Op::OpIMul: return imultiply;
    case Op::OpUDiv: return udivide;
    case Op::OpUMod: return uremainder;
    case Op::OpSDiv: return sdivide;
    case Op::OpSRem: return sremainder;
    case Op::OpSMod: return smodulo;
    case Op::OpLogicalNot:
    case Op::OpNot: return bit_not;
    case Op::OpLogicalAnd:
    case Op::OpBitwiseAnd: return bit_and;
    case Op::OpLogicalOr:
    case Op::OpBitwiseOr: return bit_or;
    case Op::OpBitwiseXor: return bit_xor;
    case Op::OpShiftLeftLogical: return shift_left;
    case Op::OpShiftRightLogical: return ushift_right;
    case Op::OpShiftRightArithmetic: return sshift_right;
    case Op::OpBitCount: return bit_count;
    case Op::OpBitReverse: return bit_reverse;
    case Op::OpBitFieldInsert: return insert;
    case Op::OpBitFieldSExtract: return sextract;
    case Op::OpBitFieldUExtract: return uextract;
    case Op::OpLogicalEqual:
    case Op::OpPtrEqual:
    case Op::OpIEqual: return iequal;
    case Op::OpLogicalNotEqual:
    case Op::OpPtrNotEqual:
    case Op::OpINotEqual: return inot_equal;
    case Op::OpULessThan: return uless;
    case Op::OpSLessThan: return sless;
    case Op::OpULessThanEqual: return uless_equal;
    case Op::OpSLessThanEqual: return sless_equal;
    case Op::OpFNegate: return fnegate;
    case Op::OpFAdd: return fadd;
    case Op::OpFSub: return fsubtract;
    case Op::OpVectorTimesScalar:
    case Op::OpMatrixTimesScalar:
    case Op::OpFMul: return fmultiply;
    case Op::OpFDiv: return fdivide;
    case Op::OpFRem: return fremainder;
    case Op::OpFMod: return fmodulo;
    case Op::OpFmaKHR: return fma;
    case Op::OpIsNan: return is_nan;
    case Op::OpIsInf: return is_infinite;
    case Op::OpFOrdEqual: return fequal;
    case Op::OpFOrdNotEqual: return fless_greater;
    case Op::OpFOrdLessThan: return fless;
    case Op::OpFOrdLessThanEqual: return fless_equal;
    case Op::OpFUnordEqual: return fnot_less_greater;
    case Op::OpFUnordNotEqual: return fnot_equal;
    case Op::OpFUnordGreaterThan: return fnot_less_equal;
    case Op::OpFUnordGreaterThanEqual: return fnot_less;
    default: return std::nullopt;
  }
  // clang-format on
}

ScalarType scalar_type_of(const Builder& builder, const DataType& type) {
  const DataType& scalar = type.scalar();
  if (!scalar.is_scalar()) builder.reject("it takes scalars and vectors only");
  ScalarType result{scalar.format, scalar.width};
  // The execution modes do not apply to bf16 or the 8-bit floats.
  if (!is_floating(scalar) || !has_arithmetic(scalar.format)) return result;
  const auto found = builder.float_modes.find(scalar.width);
  const FloatMode mode = found == builder.float_modes.end() ? FloatMode{} : found->second;
  const Profile& profile = builder.profile;
  result.flush = mode.flush.value_or(
      profile.compiler.flushes(scalar.format, builder.float_controls)
          .value_or(std::ranges::count(profile.arithmetic.flushed, scalar.format) > 0));
  result.rounding = mode.rounding;
  return result;
}

std::vector<Value> operands_of(const Builder& builder, const Instruction& in, std::size_t first) {
  std::vector<Value> values;
  for (std::size_t i = first; i < in.operands.size(); ++i) values.push_back(builder.value(in[i]));
  return values;
}

Value compute(Builder& builder, const ScalarFunction& function, const DataType& result,
              const std::vector<Value>& operands) {
  if (operands.size() != arity(function.op)) builder.reject("it has the wrong number of operands");
  if (const auto counted = fold_counted(builder, function, result, operands)) return *counted;
  const Value value = builder.temporary(result);
  const std::uint64_t words = result.scalar().words, count = result.words / words;
  for (std::uint32_t i = 0; i < count; ++i) {
    simt::Compute step{function, value.first + static_cast<Register>(i * words)};
    if (builder.program.finds_non_finite && is_floating(result)) step.watched.emplace();
    std::vector<Value> parts;
    for (const Value& operand : operands) {
      const DataType& scalar = operand.type->scalar();
      const bool serves_all = operand.type->is_scalar();
      if (!serves_all && operand.type->words != count * scalar.words) {
        builder.reject("its operands differ in size");
      }
      if (step.watched && is_floating(scalar)) (*step.watched)[parts.size()] = scalar.format;
      parts.push_back(operand.as(scalar, serves_all ? 0 : i * scalar.words));
      step.operands[parts.size() - 1] = parts.back().scalar();
    }
    if (!fold_constant(builder, step, parts)) builder.emit(step);
  }
  return value;
}

Value compute(Builder& builder, ScalarOp op, const DataType& result,
              const std::vector<Value>& operands) {
  if (operands.empty()) builder.reject("it has no operands");
  return compute(
      builder,
      {op, scalar_type_of(builder, *operands.front().type), scalar_type_of(builder, result)},
      result, operands);
}

Value compute(Builder& builder, ScalarOp op, const std::vector<Value>& operands) {
  return compute(builder, op, *operands.front().type, operands);
}

Value emit_dot(Builder& builder, const Value& x, const Value& y) {
  if (x.type->is_scalar()) return compute(builder, ScalarOp::fmultiply, {x, y});
  return weighted_sum(builder, x, y);
}

void note_inexact(Builder& builder, const Instruction& in) {
  using enum Op;
  if ((in.opcode == OpFAdd || in.opcode == OpFSub) && builder.multiplies_floats &&
      !builder.module.decoration(in.result, spv::Decoration::NoContraction)) {
    builder.note(Inexactness::fusion);
  }
  if (in.opcode == OpFRem || in.opcode == OpFMod ||
      (in.opcode == OpFDiv && !builder.profile.arithmetic.exact_division)) {
    builder.note(Inexactness::approximation);
  }
}

bool lower_arithmetic(Builder& builder, const Instruction& in) {
  note_inexact(builder, in);
  std::optional<Value> result;
  if (const auto op = core_operation(in.opcode)) {
    result = lower_core(builder, in, *op);
  } else if (const auto mirrored = mirrored_operation(in.opcode)) {
    result = compute(builder, *mirrored, builder.type(in.type),
                     {builder.value(in[1]), builder.value(in[0])});
  } else {
    result = compound(builder, in);
  }
  if (result) builder.alias(in.result, *result);
  return result.has_value();
}

}  // namespace coopref::spirv
