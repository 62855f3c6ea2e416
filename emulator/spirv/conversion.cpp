// Conversions and bitcasts of scalars and vectors.
#include "emulator/spirv/arithmetic.h"

namespace coopref::spirv {
namespace {

/// Applies the decorations of the instruction. Tells whether it has a rounding mode of its own.
bool decorate(const Builder& b, ScalarType& to) {
  const Id result = b.instruction().result;
  to.saturate =
      b.module.decoration(result, spv::Decoration::SaturatedToLargestFloat8NormalConversionEXT)
          .has_value();
  const auto given = b.module.decoration(result, spv::Decoration::FPRoundingMode);
  if (!given) return false;
  const auto mode = static_cast<spv::FPRoundingMode>(*given);
  if (mode != spv::FPRoundingMode::RTE && mode != spv::FPRoundingMode::RTZ) {
    b.lacks("rounding toward an infinity");
  }
  to.rounding = mode == spv::FPRoundingMode::RTZ ? Rounding::toward_zero : Rounding::nearest_even;
  return true;
}

/// Values of 32 and of 64 bits lie alike in registers. Narrower ones are shifted into place.
Value bitcast(Builder& b, const Value& x, const DataType& to) {
  const std::uint32_t from_width = std::min(x.type->scalar().width, 32U),
                      to_width = std::min(to.scalar().width, 32U);
  if (from_width == 0 || x.type->words * from_width != to.words * to_width) {
    b.reject("its types differ in size");
  }
  if (from_width == to_width) return x.as(to);
  const DataType &source = b.integer(from_width), &target = b.integer(to_width);
  const auto count = [&](std::uint32_t bits) { return b.constant(b.integer(32), bits); };
  std::vector<Value> words;
  for (std::uint32_t bit = 0; words.size() < to.words; bit += to_width) {
    const auto part = [&](std::uint32_t at) { return x.as(source, at / from_width); };
    if (from_width > to_width) {
      words.push_back(
          compute(b, ScalarOp::ushift_right, target, {part(bit), count(bit % from_width)}));
      continue;
    }
    Value joined = compute(b, ScalarOp::zero_extend, target, {part(bit)});
    for (std::uint32_t shift = from_width; shift < to_width; shift += from_width) {
      const Value next = compute(b, ScalarOp::zero_extend, target, {part(bit + shift)});
      joined = compute(b, ScalarOp::bit_or,
                       {joined, compute(b, ScalarOp::shift_left, {next, count(shift)})});
    }
    words.push_back(joined);
  }
  return emit_composite(b, to, words);
}

std::optional<ScalarOp> conversion_operation(Op opcode) {
  using enum ScalarOp;
  // clang-format off
  switch (opcode) {
    case Op::OpConvertPtrToU:
    case Op::OpConvertUToPtr:
    case Op::OpUConvert: return zero_extend;
    case Op::OpSConvert: return sign_extend;
    case Op::OpQuantizeToF16: return quantize_to_f16;
    case Op::OpConvertFToS: return float_to_signed;
    case Op::OpConvertFToU: return float_to_unsigned;
    case Op::OpConvertSToF: return signed_to_float;
    case Op::OpConvertUToF: return unsigned_to_float;
    case Op::OpFConvert: return float_to_float;
    default: return std::nullopt;
  }
  // clang-format on
}

/// Whether an f16 may be one that the shader has just rounded from an f32. NVIDIA's compiler then
/// takes the f32 in place of the f16's value.
bool may_skip_rounding(const Builder& b, const Instruction& in) {
  if (in.opcode != Op::OpFConvert || b.folding() || b.type(in.type).scalar().width != 32)
    return false;
  const Instruction* source = &b.module.definition(in[0]);
  if (source->opcode == Op::OpLoad) return b.value((*source)[0]).type->points_to_registers();
  while (source->opcode == Op::OpCompositeExtract || source->opcode == Op::OpVectorExtractDynamic)
    source = &b.module.definition((*source)[0]);
  return source->opcode == Op::OpFConvert;
}

}  // namespace

std::optional<ScalarFunction> conversion(const Builder& b, Op opcode, const DataType& from,
                                         const DataType& to) {
  using enum ScalarOp;
  const auto op = conversion_operation(opcode);
  if (!op) return std::nullopt;
  ScalarFunction function{*op, scalar_type_of(b, from), scalar_type_of(b, to)};
  const bool from_integer = op == signed_to_float || op == unsigned_to_float;
  if (!from_integer && op != float_to_float) return function;
  // The opcode, not the type, tells whether an integer is signed.
  if (from_integer)
    function.from.format = integer_type(function.from.width, op == signed_to_float).format;

  // The profile has a say, unless the module fixes the rounding.
  const bool pinned = decorate(b, function.to) || function.to.rounding != Rounding::nearest_even;
  const ConversionRule& rule = b.profile.conversion(function.from.format, function.to.format);
  const bool usual = rule.rounding == Rounding::nearest_even && rule.flushed.empty() &&
                     function.to.format != Type::bf16;
  const bool wide_integer = from_integer && function.from.width == 64;
  if (!usual && !pinned && !wide_integer) {
    function.op = convert_by_rule;
    function.rule = &rule;
  }
  return function;
}

Value emit_conversion(Builder& builder, Op opcode, const Value& x, const DataType& to) {
  if (opcode == Op::OpBitcast) return bitcast(builder, x, to);
  return compute(builder, conversion(builder, opcode, *x.type, to).value(), to, {x});
}

bool lower_conversion(Builder& builder, const Instruction& in) {
  if (in.opcode != Op::OpBitcast && !conversion_operation(in.opcode)) return false;
  if (may_skip_rounding(builder, in)) builder.note(Inexactness::fusion);
  builder.alias(in.result,
                emit_conversion(builder, in.opcode, builder.value(in[0]), builder.type(in.type)));
  return true;
}

}  // namespace coopref::spirv
