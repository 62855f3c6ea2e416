// Typed scalar expressions, and the numbered names that programs use.
#pragma once

#include <vector>

#include "emulator/matrix/scalar.h"

namespace coopref {

/// An index into one of a program's tables, written as a letter and a number. Since cases hold no
/// other names, no text from a file can reach generated source.
template <char Prefix>
struct Id {
  static constexpr char prefix = Prefix;
  std::uint32_t index = 0;

  auto operator<=>(const Id&) const = default;
};

template <char Prefix>
std::string format_as(Id<Prefix> id) {
  return fmt::format("{}{}", Prefix, id.index);
}

using ArrayId = Id<'a'>;
using MatrixId = Id<'m'>;
using LayoutId = Id<'t'>;
using ViewId = Id<'v'>;
using FunctionId = Id<'f'>;
using CounterId = Id<'i'>;
using VectorId = Id<'w'>;

/// How a constant reaches the device. It changes no result, but compilers break on one or another.
enum class ConstantKind : std::uint8_t { literal, specialization, runtime };
constexpr auto names(ConstantKind) { return name_list("literal", "specialization", "runtime"); }

struct Expr {
  enum class Kind : std::uint8_t {
    constant,
    binary,
    negate,
    convert,
    bitcast,
    select,  // the second operand if the first is not 0, else the third
    call,    // of a function that only a profile can give; `index` is its FormulaFunction
    // In statements only.
    counter,
    workgroup_id,
    subgroup_id,
    length,
    // In an Invocations block only.
    invocation_id,  // subgroup_id * subgroup size + lane
    component,
    entry,  // the operand counts scalars, also in an array of vectors
    // In functions only.
    argument,
    record,  // a scalar of a decoder's record
  };

  Kind kind = Kind::constant;
  Type type = Type::u32;
  Operator op = Operator::add;
  ConstantKind spelling = ConstantKind::literal;
  Bits bits = 0;            // of a constant
  std::uint32_t index = 0;  // of the counter, matrix, array or argument
  std::vector<Expr> operands;

  bool operator==(const Expr&) const = default;
};

constexpr auto names(Expr::Kind) {
  return name_list("constant", "binary", "negate", "convert", "bitcast", "select", "call",
                   "counter", "workgroup_id", "subgroup_id", "length", "invocation_id", "component",
                   "entry", "argument", "record");
}

/// Those that a case may call. The others have operators, or are made of them.
constexpr bool is_callable(FormulaFunction function) {
  return function < FormulaFunction::divide || function == FormulaFunction::pow;
}

/// Visits each node, parents first. `E` is Expr or const Expr.
template <class E, class Visit>
void for_each_node(E& expr, const Visit& visit) {
  visit(expr);
  for (E& operand : expr.operands) for_each_node(operand, visit);
}

namespace expr {

Expr constant(Type type, Bits bits, ConstantKind spelling = ConstantKind::literal);
Expr u32(std::uint32_t value);
Expr argument(std::uint32_t index, Type type = Type::u32);
/// An id, a counter or a length.
Expr leaf(Expr::Kind kind, std::uint32_t index = 0, Type type = Type::u32);
/// A negation, a conversion, a bitcast, or a read at the position `operand`.
Expr unary(Expr::Kind kind, Type type, Expr operand, std::uint32_t index = 0);
/// A conversion, unless the value has that type already.
Expr converted(Type type, Expr value);
Expr binary(Operator op, Expr x, Expr y);
Expr select(Expr condition, Expr x, Expr y);
Expr call(FormulaFunction function, std::vector<Expr> operands);

}  // namespace expr
}  // namespace coopref
