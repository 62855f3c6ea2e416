// Integer arithmetic (ISA 9.7.1 and 9.7.2).
#include "emulator/ptx/lowering/instructions.h"

namespace coopref::ptx {
namespace {

Suffix integer_suffix(Line& in, std::uint32_t most_elements = 1) {
  const Suffix type = in.type();
  if (type.format || type.width < 16 || type.count > most_elements) in.lack();
  return type;
}

/// x + y or x - y, with the carry that the instruction asks for.
Value sum_with_carries(Line& in, const Value& x, const Value& y, bool subtracts) {
  const bool takes_carry = in.instruction.mnemonic.ends_with('c');
  const Value carry = takes_carry ? resized(in.kernel.carry, x.width) : x.like(0);
  const Value first = subtracts ? x - y : x + y, result = subtracts ? first - carry : first + carry;
  if (in.take("cc")) {
    in.b.assign(in.kernel.carry,
                subtracts ? less(x, y) | less(first, carry) : less(first, x) | less(result, first));
  }
  if (!in.take("sat")) return result;
  const Value overflows = is_negative((subtracts ? x ^ y : ~(x ^ y)) & (x ^ result));
  return select(overflows, select(is_negative(x), ~x.like(x.mask() >> 1), x.like(x.mask() >> 1)),
                result);
}

void add_integers(Line& in) {
  const Suffix type = integer_suffix(in, 2);
  write_elements(in, type, [&](std::uint32_t i) {
    return sum_with_carries(in, element_of(in.read(1, type), type, i),
                            element_of(in.read(2, type), type, i),
                            in.instruction.mnemonic.starts_with("sub"));
  });
}

Value integer_product(Line& in) {
  const Suffix type = integer_suffix(in);
  Value x = in.read(1, type), y = in.read(2, type);
  const auto part = in.take_one("lo", "hi", "wide");
  if (!part) in.fail("it needs .lo, .hi or .wide");
  if (in.instruction.mnemonic.ends_with("24")) {
    const Value product =
        resized(resized(x, 24), 64, type.is_signed) * resized(resized(y, 24), 64, type.is_signed);
    return field(product, *part == 0 ? 0 : 16, 32);
  }
  if (*part == 0) return x * y;
  if (type.width == 64) {
    if (*part == 2) in.fail("a wide product has at most 64 bits");
    return apply(type.is_signed ? ScalarOp::shigh_product : ScalarOp::uhigh_product, x, y);
  }
  const Value whole =
      resized(x, 2 * type.width, type.is_signed) * resized(y, 2 * type.width, type.is_signed);
  return *part == 1 ? field(whole, type.width, type.width) : whole;
}

void multiply_and_add_integers(Line& in) {
  const Value product = integer_product(in);
  in.write(sum_with_carries(in, product, in.read(3, product.width), false));
}

/// A GPU does not trap. An H100 gives all ones for a divisor of 0, and wraps the lowest value.
void divide_integers(Line& in) {
  using enum ScalarOp;
  const Suffix type = integer_suffix(in);
  const bool is_quotient = in.instruction.mnemonic == "div";
  const Value x = in.read(1, type), y = in.read(2, type);
  const Value by_zero = equal(y, 0),
              by_minus_one = type.is_signed ? equal(y, ~Bits{0}) : in.b.constant(0, 1);
  const ScalarOp op =
      type.is_signed ? (is_quotient ? sdivide : sremainder) : (is_quotient ? udivide : uremainder);
  Value result = apply(op, x, ptx::select(by_zero | by_minus_one, y.like(1), y));
  if (is_quotient && by_minus_one.known() != 0) result = ptx::select(by_minus_one, -x, result);
  in.write(by_zero.known() == 0
               ? result
               : ptx::select(by_zero, in.b.undefined(~Bits{0}, type.width), result));
}

void extreme_integer(Line& in) {
  const Suffix type = integer_suffix(in, 2);
  const bool is_min = in.instruction.mnemonic == "min", relu = in.take("relu");
  write_elements(in, type, [&](std::uint32_t i) {
    const Value x = element_of(in.read(1, type), type, i),
                y = element_of(in.read(2, type), type, i);
    const Value result = select(less(x, y, type.is_signed), is_min ? x : y, is_min ? y : x);
    return relu ? select(is_negative(result), result.like(0), result) : result;
  });
}

void absolute_difference(Line& in) {
  const Suffix type = integer_suffix(in);
  const Value x = in.read(1, type), y = in.read(2, type);
  in.write(in.read(3, type) + select(less(x, y, type.is_signed), y - x, x - y));
}

void dot_product(Line& in) {
  const bool left_signed = in.type().is_signed, right_signed = in.type().is_signed;
  const std::uint32_t terms = in.instruction.mnemonic == "dp4a" ? 4 : 2;
  const std::uint32_t first = terms == 2 && in.take_one("lo", "hi") == 1 ? 2 : 0;
  const Value x = in.read(1, 32), y = in.read(2, 32);
  Value sum = in.read(3, 32);
  for (std::uint32_t i = 0; i < terms; ++i) {
    sum = sum + resized(field(x, i * 32 / terms, 32 / terms), 32, left_signed) *
                    resized(field(y, 8 * (first + i), 8), 32, right_signed);
  }
  in.write(sum);
}

}  // namespace

Lowerers integer_instructions() {
  const auto multiply = [](Line& in) { in.write(integer_product(in)); };
  return {
      {"add", add_integers},
      {"addc", add_integers},
      {"sub", add_integers},
      {"subc", add_integers},
      {"mul", multiply},
      {"mul24", multiply},
      {"mad", multiply_and_add_integers},
      {"madc", multiply_and_add_integers},
      {"mad24", multiply_and_add_integers},
      {"div", divide_integers},
      {"rem", divide_integers},
      {"min", extreme_integer},
      {"max", extreme_integer},
      {"neg", [](Line& in) { in.write(-in.read(1, integer_suffix(in))); }},
      {"abs",
       [](Line& in) {
         const Value x = in.read(1, integer_suffix(in));
         in.write(select(is_negative(x), -x, x));
       }},
      {"sad", absolute_difference},
      {"dp4a", dot_product},
      {"dp2a", dot_product},
  };
}

}  // namespace coopref::ptx
