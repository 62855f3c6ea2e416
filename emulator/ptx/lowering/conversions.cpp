// cvt (ISA 9.7.9.21 and 9.7.9.22).
#include "emulator/ptx/lowering/floats.h"

namespace coopref::ptx {
namespace {

std::optional<Direction> take_integer_direction(Line& in) {
  const auto found = in.take_one("rni", "rzi", "rmi", "rpi");
  return found ? std::optional(static_cast<Direction>(*found)) : std::nullopt;
}

Value clamped_integer(Value x, bool is_signed, const Suffix& to) {
  const Bits highest = simt::first_lanes(to.width - to.is_signed);
  if (is_signed && (!to.is_signed || to.width < x.width)) {
    const Value lowest = x.like(to.is_signed ? ~highest : 0);
    x = select(less(x, lowest, true), lowest, x);
  }
  if (highest < x.mask() >> is_signed)
    x = select(less(x.like(highest), x, is_signed), x.like(highest), x);
  return resized(x, to.width, is_signed);
}

void pack_integers(Line& in) {
  in.take("sat");
  const Suffix to = in.type();
  in.ignore({"s32", "b32"});
  if (to.width > 16 || to.format) in.lack();
  const Value pair =
      joined(clamped_integer(in.read(2, 32), true, to), clamped_integer(in.read(1, 32), true, to));
  in.write(to.width == 16 ? pair : resized(pair, 32) | in.read(3, 32) << pair.width);
}

Value from_integer(Line& in, const Suffix& to, const Suffix& from) {
  const Value x = in.read(1, from);
  const Direction direction = take_direction(in).value_or(Direction::nearest);
  if (direction == Direction::nearest) {
    return compute({from.is_signed ? ScalarOp::signed_to_float : ScalarOp::unsigned_to_float,
                    from.scalar(), to.scalar()},
                   {x});
  }
  return evaluate(
      [=](const ScalarOperands& operands) {
        return integer_to_float(from.scalar(), from.is_signed, *to.format, direction, operands[0]);
      },
      to.width, {x});
}

Value to_integer(Line& in, const Suffix& to, const Suffix& from) {
  const auto direction = take_integer_direction(in);
  if (!direction) in.fail("it needs .rni, .rzi, .rmi or .rpi");
  return evaluate(
      [=, type = Floats::of(in, from).type](const ScalarOperands& operands) {
        return float_to_integer(type, to.width, to.is_signed, *direction, operands[0]);
      },
      to.width, {in.read(1, from)});
}

/// cvt.rna is integer arithmetic on a GPU too, which shows in what it makes of NaNs.
Value to_tf32_away(Line& in, const Value& x) {
  const auto is_special = [](const Value& y) { return equal(y & 0x7F800000, 0x7F800000); };
  const Value rounded = select(is_special(x), x, x + 0x1000) & ~Bits{0x1FFF};
  return in.take("satfinite") ? select(is_special(rounded), rounded - x.like(0x2000), rounded)
                              : rounded;
}

void convert_floats(Line& in, const Suffix& to, const Suffix& from) {
  if (to.format == Type::tf32 && in.take("rna"))
    return in.write(to_tf32_away(in, in.read(1, from)));
  const bool flushes = in.take("ftz");
  ScalarFunction function{ScalarOp::float_to_float, from.scalar(), to.scalar()};
  for (ScalarType* type : {&function.from, &function.to})
    type->flush = flushes && type->format == Type::f32;
  function.to.saturate = in.take("satfinite");
  if (const auto whole = take_integer_direction(in)) {
    constexpr std::array ops = {ScalarOp::round_even, ScalarOp::truncate, ScalarOp::floor,
                                ScalarOp::ceil};
    function.op = ops[fmt::underlying(*whole)];
  }
  Direction direction = take_direction(in).value_or(Direction::nearest);
  if (direction == Direction::zero && from.width < 64) {
    function.to.rounding = Rounding::toward_zero;
    direction = Direction::nearest;
  }
  write_elements(in, to, [&](std::uint32_t i) {
    // Of two sources, the first gives the upper half.
    Value x = from.count == to.count ? element_of(in.read(1, from), from, i) : in.read(2 - i, from);
    Value result;
    if (from.format == Type::bf16 && to.format == Type::f32 && !flushes) {
      result = resized(x, 32) << 16;
    } else if (direction == Direction::nearest && from.width < 64 && to.width < 64) {
      result = compute(function, {x});
    } else {
      if (function.from.flush) x = Floats{function.from}(ScalarOp::float_to_float, x);
      result = evaluate(
          [=](const ScalarOperands& operands) {
            return float_result(function, direction, operands);
          },
          to.width, {x});
    }
    return Floats{to.scalar()}.limited(in, result);
  });
}

void convert(Line& in) {
  if (in.take("pack")) return pack_integers(in);
  const Suffix to = in.type(), from = in.type();
  const bool has_pairs = to.count + from.count > 2;
  if (std::min(to.width, from.width) < 8 || from.count > to.count ||
      (has_pairs && !(to.format && from.format)))
    in.lack();
  const bool saturates = in.take("sat");
  if (to.format) in.take("relu");
  if (to.format && from.format) return convert_floats(in, to, from);
  if (to.format) {
    in.take("ftz");
    return in.write(Floats{to.scalar()}.limited(in, from_integer(in, to, from)));
  }
  const Value result = from.format ? to_integer(in, to, from)
                       : saturates ? clamped_integer(in.read(1, from), from.is_signed, to)
                                   : resized(in.read(1, from), to.width, from.is_signed);
  in.write(in.operand(0), result, to.is_signed);
}

}  // namespace

Lowerers conversion_instructions() { return {{"cvt", convert}}; }

}  // namespace coopref::ptx
