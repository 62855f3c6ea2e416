// Moves, logic, shifts and fields of bits. They are made of the machine's moves of bits, which keep
// track of undefined ones singly.
#include "emulator/ptx/lowering/instructions.h"

namespace coopref::ptx {
namespace {

template <ScalarOp Op>
void logic(Line& in) {
  const std::uint32_t width = in.type().bits();
  in.write(apply(Op, in.read(1, width), in.read(2, width)));
}

/// Each bit of the table is the result for one combination of the three operands' bits.
Value by_truth_table(Bits table, std::span<const Value> operands) {
  const std::uint32_t half = 1U << (operands.size() - 1);
  const Value& x = operands.front();
  const auto rest = [&](Bits part) {
    return half == 1 ? x.like(-(part & 1)) : by_truth_table(part, operands.subspan(1));
  };
  if (((table >> half ^ table) & simt::first_lanes(half)) == 0) return rest(table);
  return (x & rest(table >> half)) | (~x & rest(table));
}

void move_or_pack(Line& in) {
  const Suffix type = in.type();
  const auto targets = in.elements(0), sources = in.elements(1);
  for (const std::size_t count : {targets.size(), sources.size()}) {
    if (count == 3 || count > 4 || (count > 1 && type.bits() < 8 * count))
      in.fail("it packs 2 or 4 elements of whole bytes");
  }
  std::vector<Value> parts;
  for (const syntax::Operand& source : sources) {
    parts.push_back(sources.size() == 1 ? in.read(1, type)
                                        : in.read(source, type.bits() / sources.size()));
  }
  if (parts.size() == 4) parts = {joined(parts[0], parts[1]), joined(parts[2], parts[3])};
  const Value whole = parts.size() == 2 ? joined(parts[0], parts[1]) : parts[0];
  const std::uint32_t width = type.bits() / targets.size();
  for (std::uint32_t i = 0; i < targets.size(); ++i) {
    if (targets[i].kind != syntax::Operand::Kind::sink)
      in.write(targets[i], field(whole, i * width, width));
  }
  const auto& products = in.routine.products;
  if (is_plain_move(in.instruction) && sources[0].kind == syntax::Operand::Kind::reg &&
      products.contains(sources[0].index)) {
    in.routine.products[targets[0].index] = products.at(sources[0].index);
  }
}

Value low_mask(const Value& like, const Value& count) {
  return ~shifted_left(like.like(~Bits{0}), count);
}

/// The count of an instruction with .wrap or .clamp.
Value wrapped_or_clamped(Line& in, std::size_t index) {
  const Value count = in.read(index, 32);
  return in.instruction.has("wrap") ? count & 31 : apply(ScalarOp::umin, count, count.like(32));
}

void funnel_shift(Line& in) {
  in.ignore({"b32", "wrap", "clamp"});
  const Value low = in.read(1, 32), high = in.read(2, 32), count = wrapped_or_clamped(in, 3);
  const Value rest = count.like(32) - count;
  in.write(in.take_one("l", "r") == 0 ? shifted_left(high, count) | shifted_right(low, rest)
                                      : shifted_right(low, count) | shifted_left(high, rest));
}

/// The low bits of x, extended from the last of them. There may be none, or more than it has.
Value extended_field(const Value& x, const Value& length, bool is_signed) {
  if (!is_signed) return x & low_mask(x, length);
  const Value width = length.like(x.width), spare = width - apply(ScalarOp::umin, length, width);
  return shifted_right(shifted_left(x, spare), spare, true);
}

void extract_field(Line& in) {
  const Suffix type = in.type();
  const Value x = shifted_right(in.read(1, type), in.read(2, 32) & 0xFF, type.is_signed);
  in.write(extended_field(x, in.read(3, 32) & 0xFF, type.is_signed));
}

void insert_field(Line& in) {
  const Suffix type = in.type();
  const Value insert = in.read(1, type), base = in.read(2, type), start = in.read(3, 32) & 0xFF;
  const Value mask = shifted_left(low_mask(base, in.read(4, 32) & 0xFF), start);
  in.write((base & ~mask) | (shifted_left(insert, start) & mask));
}

void find_bit(Line& in) {
  const Suffix type = in.type();
  const Value place = resized(
      apply(type.is_signed ? ScalarOp::shighest_bit : ScalarOp::uhighest_bit, in.read(1, type)), 32,
      true);
  const Value from_top = place.like(type.width - 1) - place;
  if (in.instruction.mnemonic == "clz") return in.write(from_top);
  in.write(in.take("shiftamt") ? select(is_negative(place), place, from_top) : place);
}

void permute_bytes(Line& in) {
  // The selectors that each mode makes of the two low bits of its operand (ISA 9.7.9.7).
  constexpr std::array<Bits, 6> modes = {0x6543'5432'4321'3210, 0x0123'7012'6701'5670,
                                         0x3333'2222'1111'0000, 0x3333'3222'3211'3210,
                                         0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  in.take("b32");
  const Value low = in.read(1, 32), high = in.read(2, 32);
  Value selectors = in.read(3, 32), result = low.like(0);
  if (const auto mode = in.take_one("f4e", "b4e", "rc8", "ecl", "ecr", "rc16")) {
    selectors = shifted_right(in.b.constant(modes[*mode], 64), (selectors & 3) << 4).low();
  }
  for (std::uint32_t i = 0; i < 4; ++i) {
    const Value word = select(field(selectors, 4 * i + 2, 1), high, low);
    Value byte = shifted_right(word, (selectors >> 4 * i & 3) << 3) & 0xFF;
    const Value copies_sign = field(selectors, 4 * i + 3, 1);
    if (copies_sign.known() != 0) byte = select(copies_sign, (byte >> 7) * byte.like(0xFF), byte);
    result = result | byte << 8 * i;
  }
  in.write(result);
}

}  // namespace

Lowerers bit_instructions() {
  return {
      {"mov", move_or_pack},
      {"and", logic<ScalarOp::bit_and>},
      {"or", logic<ScalarOp::bit_or>},
      {"xor", logic<ScalarOp::bit_xor>},
      {"not", [](Line& in) { in.write(~in.read(1, in.type())); }},
      {"cnot",
       [](Line& in) {
         const Value x = in.read(1, in.type());
         in.write(resized(equal(x, 0), x.width));
       }},
      {"lop3",
       [](Line& in) {
         if (in.take_one("and", "or")) in.lack();
         in.take("b32");
         in.write(by_truth_table(in.immediate(4),
                                 std::array{in.read(1, 32), in.read(2, 32), in.read(3, 32)}));
       }},
      {"shl", [](Line& in) { in.write(shifted_left(in.read(1, in.type()), in.read(2, 32))); }},
      {"shr",
       [](Line& in) {
         const Suffix type = in.type();
         in.write(shifted_right(in.read(1, type), in.read(2, 32), type.is_signed));
       }},
      {"shf", funnel_shift},
      {"bfe", extract_field},
      {"bfi", insert_field},
      {"szext",
       [](Line& in) {
         in.ignore({"wrap", "clamp"});
         in.write(extended_field(in.read(1, 32), wrapped_or_clamped(in, 2), in.type().is_signed));
       }},
      {"bmsk",
       [](Line& in) {
         in.ignore({"b32", "wrap", "clamp"});
         const Value start = wrapped_or_clamped(in, 1);
         in.write(shifted_left(low_mask(start, wrapped_or_clamped(in, 2)), start));
       }},
      {"popc",
       [](Line& in) { in.write(resized(apply(ScalarOp::bit_count, in.read(1, in.type())), 32)); }},
      {"brev", [](Line& in) { in.write(apply(ScalarOp::bit_reverse, in.read(1, in.type()))); }},
      {"clz", find_bit},
      {"bfind", find_bit},
      {"prmt", permute_bytes},
  };
}

}  // namespace coopref::ptx
