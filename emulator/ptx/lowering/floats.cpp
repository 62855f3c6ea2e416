// The arithmetic of floats that IEEE 754 defines (ISA 9.7.3 and 9.7.4), and ptxas's fusing.
#include "emulator/ptx/lowering/floats.h"

namespace coopref::ptx {
namespace {

Suffix float_suffix(Line& in) {
  const Suffix type = in.type();
  if (!type.format || type.width < 16 || type.format == Type::tf32) in.lack();
  return type;
}

const Factors* factors_of(Line& in, std::size_t index, const Floats& floats) {
  const syntax::Operand& operand = in.operand(index);
  const auto found = in.routine.products.find(operand.index);
  const bool is_product =
      operand.kind == syntax::Operand::Kind::reg && found != in.routine.products.end();
  return is_product && found->second.flushes == floats.type.flush ? &found->second : nullptr;
}

/// For an operation whose operands all have its type.
template <ScalarOp Op>
void float_operation(Line& in) {
  const Suffix type = float_suffix(in);
  Floats floats = Floats::of(in, type);
  if (Op != ScalarOp::fabs && Op != ScalarOp::fnegate)
    floats.direction = take_direction(in).value_or(Direction::nearest);
  in.ignore({"sat", "relu"});
  write_elements(in, type, [&](std::uint32_t i) {
    std::array<Value, 3> x;
    for (std::size_t k = 0; k < arity(Op); ++k) x[k] = element_of(in.read(k + 1, type), type, i);
    return floats.limited(in, floats(Op, x[0], x[1], x[2]));
  });
}

void negate_floats(Line& in) {
  float_operation<ScalarOp::fnegate>(in);
  const auto found = in.routine.products.find(in.operand(1).index);
  if (in.operand(1).kind != syntax::Operand::Kind::reg || found == in.routine.products.end())
    return;
  Factors& negated = in.routine.products[in.operand(0).index] = found->second;
  negated.negated = !negated.negated;
}

void add_floats(Line& in) {
  const Suffix type = float_suffix(in);
  Floats floats = Floats::of(in, type);
  floats.direction = take_direction(in).value_or(Direction::nearest);
  in.take("sat");
  const bool subtracts = in.instruction.mnemonic == "sub";
  // Of two products, the first is fused.
  const std::size_t fused = factors_of(in, 1, floats) ? 1 : 2;
  const Factors* product = factors_of(in, fused, floats);
  if (product) in.b.note(simt::Inexactness::fusion);
  write_elements(in, type, [&](std::uint32_t i) {
    const auto term = [&](std::size_t index) { return element_of(in.read(index, type), type, i); };
    if (!product)
      return floats.limited(
          in, floats(subtracts ? ScalarOp::fsubtract : ScalarOp::fadd, term(1), term(2)));
    const Value x = element_of(product->x, type, i), z = term(3 - fused);
    return floats.limited(
        in,
        floats(ScalarOp::fma, product->negated != (subtracts && fused == 2) ? floats.negated(x) : x,
               element_of(product->y, type, i), subtracts && fused == 1 ? floats.negated(z) : z));
  });
}

void multiply_floats(Line& in) {
  const auto is_exact = [](std::string_view modifier) {
    return modifier.starts_with('r') || modifier == "sat";
  };
  if (std::ranges::any_of(in.instruction.modifiers, is_exact))
    return float_operation<ScalarOp::fmultiply>(in);
  const Suffix type = float_suffix(in);
  const Floats floats = Floats::of(in, type);
  const Value x = in.read(1, type), y = in.read(2, type);
  // ptxas drops this product, so a NaN keeps its bits.
  if (type.count == 1 && !floats.type.flush && y.known() == from_double(*type.format, 1))
    return in.write(x);
  write_product(in, type, floats, x, y);
}

void divide_floats(Line& in) {
  if (in.instruction.has("approx") || in.instruction.has("full"))
    return divide_approximately(in, float_suffix(in));
  float_operation<ScalarOp::fdivide>(in);
}

void extreme_float(Line& in) {
  const Suffix type = float_suffix(in);
  const Floats floats = Floats::of(in, type);
  const bool keeps_nan = in.take("NaN"), xors_signs = in.take("xorsign") && in.take("abs");
  write_elements(in, type, [&](std::uint32_t i) {
    const Value x = element_of(in.read(1, type), type, i),
                y = element_of(in.read(2, type), type, i);
    const ScalarOp op = in.instruction.mnemonic == "min" ? ScalarOp::fmin : ScalarOp::fmax;
    Value result =
        xors_signs ? floats(op, floats.magnitude(x), floats.magnitude(y)) : floats(op, x, y);
    if (xors_signs) {
      result = select(floats.test(ScalarOp::fequal, result, result),
                      result | ((x ^ y) & ~(x.mask() >> 1)), result);
    }
    if (!keeps_nan) return result;
    return select(floats.test(ScalarOp::fequal, x, x) & floats.test(ScalarOp::fequal, y, y), result,
                  x.like(default_nan(*type.format)));
  });
}

void copy_sign(Line& in) {
  const Suffix type = float_suffix(in);
  const Value sign = in.read(1, type), size = in.read(2, type);
  in.write((sign & ~(sign.mask() >> 1)) | (size & (size.mask() >> 1)));
}

}  // namespace

Floats Floats::of(Line& in, const Suffix& suffix) {
  Floats floats{suffix.scalar()};
  floats.type.flush = in.take("ftz");
  return floats;
}

Value Floats::operator()(ScalarOp op, const Value& x, const Value& y, const Value& z) const {
  const ScalarFunction function{op, type, type};
  if (direction == Direction::nearest && type.format != Type::f64)
    return compute(function, {x, y, z});
  return evaluate(
      [function, to = direction](const ScalarOperands& operands) {
        return float_result(function, to, operands);
      },
      type.width, {x, y, z});
}

Value Floats::test(ScalarOp op, const Value& x, const Value& y) const {
  return compute({op, type, {.width = 1}}, {x, y});
}

Value Floats::limited(const Line& in, const Value& x) const {
  const Floats exact{type};
  if (in.instruction.has("sat"))
    return exact(ScalarOp::fmin, exact(ScalarOp::fmax, x, x.like(0)), number(x, 1));
  return in.instruction.has("relu")
             ? select(test(ScalarOp::fless_equal, x, x.like(0)), x.like(0), x)
             : x;
}

std::optional<Direction> take_direction(Line& in) {
  const auto found = in.take_one("rn", "rz", "rm", "rp");
  return found ? std::optional(static_cast<Direction>(*found)) : std::nullopt;
}

void write_product(Line& in, const Suffix& type, const Floats& floats, const Value& x,
                   const Value& y) {
  const syntax::Operand& result = in.operand(0);
  if (in.kernel.options.fuses && result.kind == syntax::Operand::Kind::reg &&
      in.routine.usage.is_only_summed(result.index, type.name)) {
    const auto kept = [&](const Value& factor) {
      if (factor.known()) return factor;
      const Value copy = in.b.variable(factor.width);
      in.b.emit(simt::Copy{copy.halves[0].at, factor.scalar().range()});
      return copy;
    };
    in.routine.products[result.index] = {kept(x), kept(y), false, floats.type.flush};
  }
  write_elements(in, type, [&](std::uint32_t i) {
    return floats(ScalarOp::fmultiply, element_of(x, type, i), element_of(y, type, i));
  });
}

Lowerers float_instructions() {
  return {
      {"add", add_floats},
      {"sub", add_floats},
      {"mul", multiply_floats},
      {"fma", float_operation<ScalarOp::fma>},
      {"mad", float_operation<ScalarOp::fma>},
      {"div", divide_floats},
      {"neg", negate_floats},
      {"abs", float_operation<ScalarOp::fabs>},
      {"min", extreme_float},
      {"max", extreme_float},
      {"copysign", copy_sign},
  };
}

}  // namespace coopref::ptx
