#include "emulator/program/evaluate.h"

namespace coopref {

Element evaluate(Context& context, const Expr& expr, Environment& environment) {
  using enum Expr::Kind;
  const auto operand = [&](std::size_t i) {
    return evaluate(context, expr.operands[i], environment);
  };
  switch (expr.kind) {
    case constant:
      return {expr.bits};
    case binary: {
      const Element x = operand(0);
      return apply(context, expr.op, expr.operands[0].type, x, operand(1));
    }
    case negate:
      return coopref::negate(context, expr.type, operand(0));
    case convert:
      return coopref::convert(context, expr.operands[0].type, expr.type, operand(0));
    case bitcast: {
      const Element x = operand(0);
      return {x.bits, reinterpreted(context, x.tolerance)};
    }
    case select: {
      const Element condition = operand(0);
      return condition.tolerance.undefined ? condition : operand(condition.bits != 0 ? 1 : 2);
    }
    case call: {
      std::vector<Element> operands(expr.operands.size());
      for (std::size_t i = 0; i < operands.size(); ++i) operands[i] = operand(i);
      return approximate(context, static_cast<FormulaFunction>(expr.index), expr.type, operands);
    }
    default:
      return environment.read(
          expr, expr.operands.empty() ? 0 : evaluate_index(context, expr.operands[0], environment));
  }
}

std::uint32_t evaluate_index(Context& context, const Expr& expr, Environment& environment) {
  const Element value = evaluate(context, expr, environment);
  if (value.tolerance.undefined) {
    context.report(Rule::uninitialized, "an undefined value reaches an address or a count");
  }
  return static_cast<std::uint32_t>(value.bits);
}

Element Call::read(const Expr& node, std::uint32_t position) {
  if (node.kind == Expr::Kind::argument) return arguments[node.index];
  if (position >= function_.record->length) {
    context_.report(Rule::out_of_bounds, fmt::format("reads scalar {} of a record of {}", position,
                                                     function_.record->length));
  }
  return transfer->read(record + std::uint64_t{position} * size_of(node.type), node.type);
}

}  // namespace coopref
