// Comparisons and selections (ISA 9.7.6).
#include "emulator/ptx/lowering/floats.h"

namespace coopref::ptx {
namespace {

// clang-format off
enum class Relation : std::uint8_t {
  eq, ne, lt, le, gt, ge, equ, neu, ltu, leu, gtu, geu, num, nan, lo, ls, hi, hs,
};
// clang-format on
constexpr auto relations = name_list("eq", "ne", "lt", "le", "gt", "ge", "equ", "neu", "ltu", "leu",
                                     "gtu", "geu", "num", "nan", "lo", "ls", "hi", "hs");

Value compare_floats(Relation relation, const Floats& f, const Value& x, const Value& y) {
  using enum Relation;
  const auto below = [&](const Value& a, const Value& b) { return f.test(ScalarOp::fless, a, b); };
  const auto up_to = [&](const Value& a, const Value& b) {
    return f.test(ScalarOp::fless_equal, a, b);
  };
  // clang-format off
  switch (relation) {
    case eq: return f.test(ScalarOp::fequal, x, y);
    case ne: return below(x, y) | below(y, x);
    case lt: return below(x, y);
    case le: return up_to(x, y);
    case gt: return below(y, x);
    case ge: return up_to(y, x);
    case equ: return ~(below(x, y) | below(y, x));
    case neu: return f.test(ScalarOp::fnot_equal, x, y);
    case ltu: return ~up_to(y, x);
    case leu: return ~below(y, x);
    case gtu: return ~up_to(x, y);
    case geu: return ~below(x, y);
    case num: return up_to(x, y) | below(y, x);
    default: return ~(up_to(x, y) | below(y, x));
  }
  // clang-format on
}

Value compare_integers(Relation relation, bool is_signed, const Value& x, const Value& y) {
  using enum Relation;
  // clang-format off
  switch (relation) {
    case eq: return equal(x, y);
    case ne: return ~equal(x, y);
    case lt: case lo: return less(x, y, is_signed);
    case le: case ls: return ~less(y, x, is_signed);
    case gt: case hi: return less(y, x, is_signed);
    default: return ~less(x, y, is_signed);
  }
  // clang-format on
}

/// The comparison of set and setp, which a third operand may join.
class Comparison {
 public:
  Comparison(Line& in, const Suffix& type) : in_(in), type_(type), floats_(Floats::of(in, type)) {
    const auto found = in.take_one(relations);
    if (!found) in.fail("it names no comparison");
    relation_ = static_cast<Relation>(*found);
    if (type.format ? relation_ >= Relation::lo
                    : relation_ > Relation::ge && relation_ < Relation::lo) {
      in.fail("its comparison does not fit its type");
    }
    joins_ = in.take_one("and", "or", "xor");
  }

  Value of_element(std::uint32_t index) const {
    const Value x = element_of(in_.read(1, type_), type_, index),
                y = element_of(in_.read(2, type_), type_, index);
    return type_.format ? compare_floats(relation_, floats_, x, y)
                        : compare_integers(relation_, type_.is_signed, x, y);
  }
  Value joined_with_third(const Value& truth) const {
    constexpr std::array ops = {ScalarOp::bit_and, ScalarOp::bit_or, ScalarOp::bit_xor};
    return joins_ ? apply(ops[*joins_], truth, in_.read(3, 1)) : truth;
  }

 private:
  Line& in_;
  Suffix type_;
  Floats floats_;
  Relation relation_;
  std::optional<std::size_t> joins_;
};

void set_predicate(Line& in) {
  const Suffix type = in.type();
  const Comparison comparison(in, type);
  const auto results = in.elements(0);
  const Value first = comparison.of_element(0);
  in.write(results[0], comparison.joined_with_third(first));
  if (results.size() == 1) return;
  in.write(results[1],
           comparison.joined_with_third(type.count == 2 ? comparison.of_element(1) : ~first));
}

void set_value(Line& in) {
  const Suffix result = in.type(), type = in.type();
  const Comparison comparison(in, type);
  const Value yes = in.b.constant(result.format ? from_double(*result.format, 1) : ~Bits{0},
                                  result.bits() / type.count);
  write_elements(in, type, [&](std::uint32_t i) {
    return select(comparison.joined_with_third(comparison.of_element(i)), yes, yes.like(0));
  });
}

void select_by_sign(Line& in) {
  const Suffix type = in.type(), test = in.type();
  const Value x = in.read(3, test);
  const Value is_chosen = test.format
                              ? Floats::of(in, test).test(ScalarOp::fless_equal, x.like(0), x)
                              : ~is_negative(x);
  in.write(select(is_chosen, in.read(1, type), in.read(2, type)));
}

void test_class(Line& in) {
  const Suffix type = in.type();
  const auto kind =
      in.take_one("finite", "infinite", "number", "notanumber", "normal", "subnormal");
  if (!type.format || !kind) in.lack();
  const Floats f{type.scalar()};
  const Value size = f.magnitude(in.read(1, type)), infinity = f.number(size, INFINITY);
  // Zeros count as normal.
  const Value is_subnormal =
      less(size + ~Bits{0}, size.like(simt::first_lanes(format_of(*type.format).fraction_bits)));
  in.write(std::array{less(size, infinity), equal(size, infinity), ~less(infinity, size),
                      less(infinity, size), less(size, infinity) & ~is_subnormal,
                      is_subnormal}[*kind]);
}

}  // namespace

Lowerers comparison_instructions() {
  return {
      {"setp", set_predicate},
      {"set", set_value},
      {"selp",
       [](Line& in) {
         const Suffix type = in.type();
         in.write(select(in.read(3, 1), in.read(1, type), in.read(2, type)));
       }},
      {"slct", select_by_sign},
      {"testp", test_class},
  };
}

}  // namespace coopref::ptx
