#include "conformance/generator/functions.h"

#include <ranges>

namespace coopref::generator {
namespace {

using MakeLeaf = std::function<Expr(Type, const Domain&)>;

using expr::argument;
using expr::converted;

/// A u32 that depends on each of the terms, and on their order.
Expr mixed(Draft& draft, const std::vector<Expr>& terms) {
  Expr sum = terms.front();
  for (std::size_t i = 1; i < terms.size(); ++i) {
    sum = expr::binary(Operator::add,
                       expr::binary(Operator::multiply, std::move(sum),
                                    expr::u32(2 * draft.choices.between(1, 18) + 1)),
                       terms[i]);
  }
  return sum;
}

/// Folds a u32 into a domain that is not only moved.
Expr folded(Draft& draft, Expr value, Type type, const Domain& domain) {
  if (domain.kind == Domain::Kind::any && !is_float(type)) return converted(type, std::move(value));
  const Domain grid = draft.computable(type, domain, false);
  return converted(type, expr::binary(Operator::remainder, std::move(value),
                                      draft.number((grid.limit >> grid.fraction) + 1)));
}

Expr some_tree(Draft& draft, Type type, const Domain& wanted, int depth, const MakeLeaf& leaf);

std::optional<Expr> some_binary(Draft& draft, Type type, const Domain& domain, int depth,
                                const MakeLeaf& leaf) {
  using enum Operator;
  const Operator op =
      is_float(type) || draft.choices.percent(50)
          ? draft.choices.one_of({add, add, subtract, multiply, multiply, divide, minimum, maximum})
          : draft.choices.one_of({remainder, bit_and, bit_or, bit_xor, shift_left, shift_right});
  const auto operands = operands_for(draft, op, type, domain);
  if (!operands) return std::nullopt;
  Expr x = some_tree(draft, type, operands->first, depth - 1, leaf);
  return expr::binary(op, std::move(x), some_tree(draft, type, operands->second, depth - 1, leaf));
}

Expr some_select(Draft& draft, Type type, const Domain& domain, const MakeLeaf& leaf) {
  const Type compared = has_arithmetic(type) && draft.choices.percent(60) ? type : Type::u32;
  Domain error_free = draft.computable(compared, {}, draft.may_round());
  error_free.error_free = true;
  const std::array parts{leaf(compared, error_free), leaf(compared, error_free), leaf(type, domain),
                         leaf(type, domain)};
  const Operator op = draft.choices.percent(85) ? Operator::less : Operator::equal;
  return expr::select(expr::binary(op, parts[0], parts[1]), parts[2], parts[3]);
}

/// A positive normal number: the domain of the logarithms, the roots and the base of a power.
Expr some_positive(Type type, const MakeLeaf& leaf) {
  const Type word = type == Type::f32 ? Type::u32 : Type::u16;
  Expr bits = expr::unary(Expr::Kind::bitcast, word, leaf(type, {Domain::Kind::ordinary}));
  return expr::unary(Expr::Kind::bitcast, type,
                     expr::binary(Operator::bit_and, std::move(bits),
                                  expr::constant(word, format_of(type).sign_bit() - 1)));
}

/// A function that the profile spells, where its result may be anything.
std::optional<Expr> some_call(Draft& draft, Type type, int depth, const MakeLeaf& leaf) {
  std::vector<FormulaFunction> functions;
  for (const auto& [function, of] : std::views::keys(draft.profile->compiler.in_cases)) {
    if (of == type && is_callable(function)) functions.push_back(function);
  }
  if (functions.empty() || !draft.choices.percent(50)) return std::nullopt;
  const FormulaFunction function = functions[draft.choices.below(functions.size())];
  const bool takes_positives =
      (function >= FormulaFunction::log && function <= FormulaFunction::inversesqrt) ||
      function == FormulaFunction::pow;
  std::vector<Expr> operands{takes_positives ? some_positive(type, leaf)
                                             : some_tree(draft, type, {}, depth - 1, leaf)};
  if (function == FormulaFunction::pow)
    operands.push_back(some_tree(draft, type, {}, depth - 1, leaf));
  return expr::call(function, std::move(operands));
}

Expr some_tree(Draft& draft, Type type, const Domain& wanted, int depth, const MakeLeaf& leaf) {
  if (depth <= 0 || wanted.only_moved()) return leaf(type, wanted);
  const Domain domain = draft.computable(type, wanted, draft.may_round());
  if (domain.kind == Domain::Kind::any && draft.profile &&
      draft.may_depend_on(draft.profile->compiler.evidence)) {
    if (auto call = some_call(draft, type, depth, leaf)) return *std::move(call);
  }
  const std::uint32_t choice = draft.choices.below(100);
  if (choice < 12) return some_select(draft, type, wanted, leaf);
  if (choice < 27 || !has_arithmetic(type)) {
    using enum Type;
    const Type from =
        has_arithmetic(type) ? draft.choices.one_of({f32, f16, s32, u32, s16, u16, s8, u8}) : f32;
    const Domain source =
        source_for(draft.choices, from, type, wanted, !draft.may_round(from, type));
    return converted(type, some_tree(draft, from, source, depth - 1, leaf));
  }
  if (choice < 33 && !domain.nonnegative) {
    return expr::unary(Expr::Kind::negate, type, some_tree(draft, type, domain, depth - 1, leaf));
  }
  if (auto tree = some_binary(draft, type, domain, depth, leaf)) return *std::move(tree);
  return leaf(type, wanted);
}

}  // namespace

std::optional<DomainPair> operands_for(Draft& draft, Operator op, Type type, const Domain& domain) {
  if (!is_float(type)) return operands_for(draft.choices, op, type, domain);
  const Domain result = draft.computable(type, domain, draft.may_round());
  if (draft.profile && (op == Operator::minimum || op == Operator::maximum)) {
    // No one promises which of two zeros, or what of a NaN, comes out.
    const Domain ordinary{Domain::Kind::ordinary};
    return domain.kind == Domain::Kind::any ? std::optional(DomainPair{ordinary, ordinary})
                                            : std::nullopt;
  }
  auto operands = operands_for(draft.choices, op, type, result);
  if (operands && op == Operator::divide && draft.profile->arithmetic.exact_division)
    operands->second = {};
  return operands;
}

MapFunction some_map(Draft& draft, Type type, const Domain& domain, Given given) {
  constexpr std::size_t max_sources = 3;
  constexpr std::uint32_t first_extra = 100;  // until the number of sources is known
  const bool with_position = given != Given::nothing;
  const std::uint32_t first_source = with_position ? 2 : 0;
  MapFunction map;
  const MakeLeaf leaf = [&](Type of, const Domain& within) {
    const Type from = within.only_moved() ? of : type;
    if (from == type && map.sources.size() < max_sources &&
        (map.sources.empty() || draft.choices.percent(25))) {
      map.sources.push_back(
          from == of ? within
                     : source_for(draft.choices, from, of, within, !draft.may_round(from, of)));
      return converted(of, argument(first_source + map.sources.size() - 1, type));
    }
    if (with_position && !within.only_moved() && draft.choices.percent(55)) {
      return folded(draft, mixed(draft, {argument(0), argument(1)}), of, within);
    }
    if (given != Given::position_and_extras || draft.choices.percent(55))
      return draft.some_constant(of, within);
    map.extras.push_back(draft.some_constant(of, within));
    return argument(first_extra + map.extras.size() - 1, of);
  };
  const int depth = draft.choices.percent(70) ? 1 : 2;
  Function function{std::vector(first_source, Type::u32),
                    some_tree(draft, type, domain, depth, leaf)};
  if (map.sources.empty()) map.sources.emplace_back();
  function.parameters.resize(first_source + map.sources.size(), type);
  for_each_node(function.body, [&](Expr& node) {
    if (node.index >= first_extra) node.index += function.parameters.size() - first_extra;
  });
  for (const Expr& extra : map.extras) function.parameters.push_back(extra.type);
  map.id = draft.declare(std::move(function));
  return map;
}

DecodeFunction some_decoder(Draft& draft, Type type, const Domain& domain, std::uint32_t rank) {
  Choices& choices = draft.choices;
  const bool plain = domain.only_moved() || choices.percent(40);
  const Record record{plain ? type : choices.one_of({Type::u8, Type::u16, Type::u32}),
                      choices.scaled(1, 9)};
  std::vector<Expr> block, in_block;
  for (std::uint32_t axis = 0; axis < rank; ++axis) {
    block.push_back(argument(axis));
    in_block.push_back(argument(rank + axis));
  }
  const Expr scalar = expr::unary(
      Expr::Kind::record, record.scalar,
      expr::binary(Operator::remainder, mixed(draft, in_block), expr::u32(record.length)));
  block.push_back(converted(Type::u32, scalar));
  bool used = false;
  const MakeLeaf leaf = [&](Type of, const Domain& within) {
    if (within.only_moved() || std::exchange(used, true)) return draft.some_constant(of, within);
    return folded(draft, mixed(draft, block), of, within);
  };
  Expr body = plain ? scalar : some_tree(draft, type, domain, choices.percent(40), leaf);
  return {draft.declare({std::vector(2 * rank, Type::u32), std::move(body), record}), record,
          plain ? domain : Domain{}};
}

DecodeFunction nibble_decoder(Draft& draft, Type type, const Domain& domain, std::uint32_t rank) {
  using enum Operator;
  constexpr std::uint32_t words = 8, weights_in_a_word = 4;
  const Record record{Type::u16, 1 + words};
  const auto with = [](Expr x, Operator op, std::uint32_t y) {
    return expr::binary(op, std::move(x), expr::u32(y));
  };
  const auto word = [](Expr at) {
    return expr::unary(Expr::Kind::record, Type::u16, std::move(at));
  };
  const Expr index = with(argument(2 * rank - 1), remainder, words * weights_in_a_word);
  const Expr packed = converted(Type::u32, word(with(with(index, remainder, words), add, 1)));
  const Expr weight =
      with(expr::binary(shift_right, packed, with(with(index, divide, words), multiply, 4)),
           bit_and, 15);
  const Expr scale = word(expr::u32(0));

  Expr body;
  if (type == Type::f16 && domain.kind == Domain::Kind::any && draft.may_round()) {
    body = expr::binary(multiply, expr::unary(Expr::Kind::bitcast, type, scale),
                        expr::binary(subtract, converted(type, weight),
                                     expr::constant(type, from_double(type, 8))));
  } else {
    body = folded(draft, expr::binary(multiply, weight, converted(Type::u32, scale)), type, domain);
  }
  return {draft.declare({std::vector(2 * rank, Type::u32), std::move(body), record}), record, {}};
}

}  // namespace coopref::generator
