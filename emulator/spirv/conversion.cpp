// Conversions and bitcasts of scalars and vectors.
#include <cmath>

#include "emulator/matrix/scalar.h"
#include "emulator/spirv/scalar_function.h"

namespace coopref::spirv {
namespace {

/// For the conversions in which the profile has a say, or which may break a rule.
void by_the_model(Batch& batch) {
  const ScalarFunction& function = batch.function;
  std::fill_n(batch.out, batch.count, 0);
  for_lanes(batch.live, [&](std::uint32_t i) {
    const Element result = convert(batch.context_of(i), function.from.format, function.to.format,
                                   {batch.in[0][i]}, function.to.saturate);
    batch.out[i] = result.bits;
    batch.undefined |= Mask{result.leeway.undefined} << i;
  });
}

template <bool Signed>
void to_wide_integer(Batch& batch) {
  const Type from = batch.function.from.format;
  for (std::uint32_t i = 0; i < batch.count; ++i) {
    const double whole = std::trunc(to_double(from, batch.in[0][i]));
    const bool fits = Signed ? whole >= -0x1p63 && whole < 0x1p63 : whole >= 0 && whole < 0x1p64;
    batch.out[i] = !fits    ? 0
                   : Signed ? static_cast<Bits>(static_cast<std::int64_t>(whole))
                            : static_cast<Bits>(whole);
    batch.undefined |= Mask{!fits} << i;
    if (fits || !has_lane(batch.live, i)) continue;
    batch.context_of(i).report(
        Rule::float_to_integer,
        fmt::format("{} has no value in {}64", describe(from, batch.in[0][i]), Signed ? 's' : 'u'));
  }
}

template <bool Signed>
void from_integer(Batch& batch) {
  const ScalarFunction& function = batch.function;
  std::array<double, max_lanes> values;
  for (std::uint32_t i = 0; i < batch.count; ++i) {
    const std::int64_t value = function.from.signed_value(batch.in[0][i]);
    const bool negative = Signed && value < 0;
    Bits magnitude = negative ? -static_cast<Bits>(value) : batch.in[0][i];
    // One sticky bit stands for those that a double lacks, so that only the last step rounds.
    if (magnitude >> 53 != 0 && function.to.format != Type::f64) {
      magnitude = (magnitude | ((magnitude & 0x7FF) + 0x7FF)) & ~Bits{0x7FF};
    }
    values[i] = negative ? -static_cast<double>(magnitude) : static_cast<double>(magnitude);
  }
  function.to.encode(values.data(), batch.out, batch.count);
}

double quantized_to_f16(double x) {
  const double rounded = to_double(Type::f16, from_double(Type::f16, x));
  return std::abs(rounded) < 0x1p-14 ? std::copysign(0.0, x) : rounded;
}

/// Applies the decorations of the instruction. Tells whether it has a rounding mode of its own.
bool decorate(const Builder& b, Number& to) {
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

Value bitcast(Builder& b, const Value& x, const DataType& to) {
  if (x.type->cells == to.cells) return {x.cell, &to, x.constant};
  const Value result = b.temporary(to);
  const std::uint32_t from_width = x.type->scalar().width, to_width = to.scalar().width;
  if (from_width > to_width) {
    const DataType& shift = b.add_type(integer_type(32, false));
    for (std::uint32_t i = 0, bit = 0; i < to.cells; ++i, bit += to_width) {
      const Value source{x.cell + bit / from_width, &x.type->scalar()};
      b.emit_copy(result[i], compute(b, core_kernel(Op::OpShiftRightLogical), to.scalar(),
                                     {source, b.constant(shift, bit % from_width)}));
    }
    return result;
  }
  const DataType& whole = b.add_type(integer_type(to_width, false));
  const std::uint32_t parts = to_width / from_width;
  const Value part_width = b.constant(whole, from_width);
  for (std::uint32_t i = 0; i < to.cells; ++i) {
    Value joined{x.cell + i * parts + parts - 1, &whole};
    for (std::uint32_t part = parts - 1; part-- > 0;) {
      joined =
          compute(b, on_integers<[](Int high, Int low, Int n) { return high.u << n.u | low.u; }>,
                  whole, {joined, x[i * parts + part], part_width});
    }
    b.emit_copy({result.cell + i, &whole}, joined);
  }
  return result;
}

}  // namespace

std::optional<ScalarFunction> conversion(const Builder& b, Op opcode, const DataType& from,
                                         const DataType& to) {
  using enum Op;
  ScalarFunction function{nullptr, number_of(b, from), number_of(b, to)};
  const auto with = [&](Kernel kernel) {
    function.kernel = kernel;
    return function;
  };
  // The opcode, not the type, tells whether an integer is signed.
  const bool is_signed = opcode == OpConvertFToS || opcode == OpConvertSToF;
  switch (opcode) {
    case OpUConvert:
    case OpConvertPtrToU:
    case OpConvertUToPtr:
      return with(on_integers<[](Int x) { return x.u; }>);
    case OpSConvert:
      return with(on_integers<[](Int x) { return x.s; }>);
    case OpQuantizeToF16:
      return with(on_floats<quantized_to_f16>);
    case OpConvertFToS:
    case OpConvertFToU:
      if (function.to.width == 64)
        return with(is_signed ? to_wide_integer<true> : to_wide_integer<false>);
      function.to.format = integer_type(function.to.width, is_signed).format;
      return with(by_the_model);
    case OpConvertSToF:
    case OpConvertUToF:
      function.from.format = integer_type(function.from.width, is_signed).format;
      break;
    case OpFConvert:
      break;
    default:
      return std::nullopt;
  }
  const bool pinned = decorate(b, function.to) || function.to.rounding != Rounding::nearest_even;
  const ConversionRule& rule = b.profile.conversion(function.from.format, function.to.format);
  const bool usual = rule.rounding == Rounding::nearest_even && rule.flushed.empty() &&
                     function.to.format != Type::bf16;
  const bool wide_integer = opcode != OpFConvert && function.from.width == 64;
  if (!usual && !pinned && !wide_integer) return with(by_the_model);
  if (opcode == OpFConvert) return with(on_floats<[](double x) { return x; }>);
  return with(is_signed ? from_integer<true> : from_integer<false>);
}

Value emit_conversion(Builder& builder, Op opcode, const Value& x, const DataType& to) {
  if (opcode == Op::OpBitcast) return bitcast(builder, x, to);
  return compute(builder, conversion(builder, opcode, *x.type, to).value(), to, {x});
}

bool lower_conversion(Builder& builder, const Instruction& in) {
  using enum Op;
  switch (in.opcode) {
    case OpBitcast:
    case OpUConvert:
    case OpSConvert:
    case OpFConvert:
    case OpConvertFToS:
    case OpConvertFToU:
    case OpConvertSToF:
    case OpConvertUToF:
    case OpConvertPtrToU:
    case OpConvertUToPtr:
    case OpQuantizeToF16:
      builder.alias(in.result, emit_conversion(builder, in.opcode, builder.value(in[0]),
                                               builder.type(in.type)));
      return true;
    default:
      return false;
  }
}

}  // namespace coopref::spirv
