#include "emulator/program/expression.h"

namespace coopref::expr {

Expr constant(Type type, Bits bits, ConstantKind spelling) {
  return {.type = type, .spelling = spelling, .bits = bits};
}

Expr u32(std::uint32_t value) { return constant(Type::u32, value); }

Expr argument(std::uint32_t index, Type type) { return leaf(Expr::Kind::argument, index, type); }

Expr leaf(Expr::Kind kind, std::uint32_t index, Type type) {
  return {.kind = kind, .type = type, .index = index};
}

Expr unary(Expr::Kind kind, Type type, Expr operand, std::uint32_t index) {
  Expr node = leaf(kind, index, type);
  node.operands.push_back(std::move(operand));
  return node;
}

Expr converted(Type type, Expr value) {
  return value.type == type ? value : unary(Expr::Kind::convert, type, std::move(value));
}

Expr binary(Operator op, Expr x, Expr y) {
  const Type type = is_comparison(op) ? Type::u32 : x.type;
  Expr node = unary(Expr::Kind::binary, type, std::move(x));
  node.op = op;
  node.operands.push_back(std::move(y));
  return node;
}

Expr select(Expr condition, Expr x, Expr y) {
  Expr node = unary(Expr::Kind::select, x.type, std::move(condition));
  node.operands.push_back(std::move(x));
  node.operands.push_back(std::move(y));
  return node;
}

Expr call(FormulaFunction function, std::vector<Expr> operands) {
  Expr node = leaf(Expr::Kind::call, fmt::underlying(function), operands.at(0).type);
  node.operands = std::move(operands);
  return node;
}

}  // namespace coopref::expr
