#include "conformance/generator/ways.h"

#include "conformance/generator/functions.h"
#include "emulator/matrix/exactness.h"

namespace coopref::generator {
namespace {

constexpr std::size_t max_loop_depth = 2;

class Ways {
 public:
  using Goal = Producers::Goal;

  Ways(Draft& draft, Transfers& transfers, Producers& producers)
      : draft_(draft), transfers_(transfers), producers_(producers) {}

  bool try_one(const Goal& goal) {
    using Way = bool (Ways::*)(const Goal&);
    const Way way = draft_.choices.weighted<Way>({{32, &Ways::by_mul_add},
                                                  {13, &Ways::by_arithmetic},
                                                  {2, &Ways::by_negation},
                                                  {4, &Ways::by_scaling},
                                                  {14, &Ways::by_conversion},
                                                  {12, &Ways::by_transposition},
                                                  {12, &Ways::by_reduction},
                                                  {8, &Ways::by_map},
                                                  {7, &Ways::by_staging},
                                                  {6, &Ways::by_loop},
                                                  {3, &Ways::by_branch}});
    return (this->*way)(goal);
  }

 private:
  bool by_mul_add(const Goal& goal) {
    const auto product = producers_.plan_product(goal.type, goal.domain, 1);
    if (product)
      producers_.emit_product(goal, *product, producers_.first_operand(goal, product->addend));
    return product.has_value();
  }

  bool by_arithmetic(const Goal& goal) {
    const Operator op = draft_.choices.one_of(
        {Operator::add, Operator::subtract, Operator::multiply, Operator::divide});
    const auto operands = operands_for(draft_, op, goal.type.component, goal.domain);
    if (!operands) return false;
    draft_.emit(op::Arithmetic{goal.id, op, producers_.first_operand(goal, operands->first),
                               producers_.operand(goal.type, operands->second)});
    return true;
  }

  bool by_negation(const Goal& goal) {
    const Type type = goal.type.component;
    if (!has_arithmetic(type) || goal.domain.only_moved() || goal.domain.nonnegative) return false;
    draft_.emit(op::Negate{
        goal.id,
        producers_.first_operand(goal, draft_.computable(type, goal.domain, draft_.may_round()))});
    return true;
  }

  bool by_scaling(const Goal& goal) {
    const auto operands =
        operands_for(draft_, Operator::multiply, goal.type.component, goal.domain);
    if (!operands) return false;
    draft_.emit(op::Scale{goal.id, producers_.first_operand(goal, operands->first),
                          draft_.some_constant(goal.type.component, operands->second)});
    return true;
  }

  bool by_conversion(const Goal& goal) {
    Choices& choices = draft_.choices;
    const Type to = goal.type.component;
    MatrixType from = goal.type;
    if (draft_.offers(Feature::conversions) && choices.percent(55)) {
      const bool from_factor = goal.type.use == Use::accumulator && draft_.has_maintenance1();
      from.use = from_factor ? choices.one_of({Use::a, Use::b}) : Use::accumulator;
    }
    from.component = choices.one_of(draft_.forms(from.scope))->operand(from.use).component;
    if (!draft_.lists(from) || (from == goal.type && choices.percent(85)) ||
        (goal.domain.only_moved() && from.component != to))
      return false;
    const Domain source =
        source_for(choices, from.component, to, goal.domain, !draft_.may_round(from.component, to));
    const bool saturating =
        is_float(to) && size_of(to) == 1 && from.component != to && choices.percent(40);
    draft_.emit(op::Convert{goal.id, producers_.operand(from, source), saturating});
    return true;
  }

  bool by_transposition(const Goal& goal) {
    Choices& choices = draft_.choices;
    const Type to = goal.type.component;
    if (!draft_.offers(Feature::conversions) || goal.type.use == Use::accumulator ||
        (goal.type.use == Use::a && !draft_.has_maintenance1()))
      return false;
    MatrixType from{to, goal.type.scope, goal.type.columns, goal.type.rows, Use::accumulator};
    Domain source = goal.domain;
    if (draft_.has_maintenance1() && !goal.domain.only_moved() && choices.percent(60)) {
      from.component = choices.one_of(draft_.forms(from.scope))->types.accumulator;
      source =
          source_for(choices, from.component, to, source, !draft_.may_round(from.component, to));
    }
    if (!draft_.lists(from)) return false;
    draft_.emit(op::Transpose{goal.id, producers_.operand(from, source)});
    return true;
  }

  bool by_reduction(const Goal& goal) {
    Choices& choices = draft_.choices;
    const Type type = goal.type.component;
    // GL_NV_cooperative_matrix2 reduces floats only.
    if (!draft_.offers(Feature::reductions) || goal.type.use != Use::accumulator ||
        (!is_float(type) && !draft_.has_maintenance1()) || !has_arithmetic(type) ||
        goal.domain.only_moved()) {
      return false;
    }
    const ReduceMask mask = choices.one_of(all_of<ReduceMask>());
    const bool across = mask != ReduceMask::column, down = mask != ReduceMask::row;
    MatrixType from = goal.type;
    if (mask == ReduceMask::two_by_two) {
      from.rows *= 2;
      from.columns *= 2;
    } else if (choices.percent(45)) {
      const MatrixType other = draft_.some_type(from.scope, from.use);
      if (down) from.rows = other.rows;
      if (across) from.columns = other.columns;
    }
    if (!draft_.lists(from) || from.size() > 4096) return false;

    const Operator op =
        is_float(type) || choices.percent(70)
            ? choices.one_of({Operator::add, Operator::add, Operator::minimum, Operator::maximum})
            : Operator::bit_xor;
    Domain source;
    if (op == Operator::add) {
      const bool order_is_known =
          draft_.may_round() &&
          std::ranges::any_of(draft_.profile->reductions, [&](const ReductionRule& rule) {
            return rule.type == from && rule.type == goal.type && rule.mask == mask &&
                   draft_.may_depend_on(rule.evidence);
          });
      const std::uint32_t terms =
          mask == ReduceMask::two_by_two ? 4 : (down ? from.rows : 1) * (across ? from.columns : 1);
      source = draft_.computable(type, goal.domain, order_is_known).share(terms);
      if (source.kind == Domain::Kind::grid && source.limit == 0) return false;
    } else if (const auto operands = operands_for(draft_, op, type, goal.domain)) {
      source = operands->first;
    } else {
      return false;
    }
    draft_.emit(op::Reduce{
        goal.id, producers_.operand(from, source), mask,
        draft_.declare(
            {{type, type}, expr::binary(op, expr::argument(0, type), expr::argument(1, type))})});
    return true;
  }

  bool by_map(const Goal& goal) {
    if (goal.domain.only_moved()) return false;
    Choices& choices = draft_.choices;
    const Given given = draft_.offers(Feature::ext_get_coordinate) && choices.percent(40)
                            ? Given::position
                        : draft_.offers(Feature::per_element_operations) && choices.percent(65)
                            ? Given::position_and_extras
                            : Given::nothing;
    const MapFunction map = some_map(draft_, goal.type.component, goal.domain, given);
    std::vector<MatrixId> sources;
    sources.reserve(map.sources.size());
    for (const Domain& domain : map.sources)
      sources.push_back(sources.empty() ? producers_.first_operand(goal, domain)
                                        : producers_.operand(goal.type, domain));
    draft_.emit(
        given == Given::position_and_extras
            ? Statement(op::PerElement{goal.id, map.id, sources, map.extras})
            : Statement(op::PerComponent{goal.id, map.id, sources, given == Given::position}));
    return true;
  }

  bool by_staging(const Goal& goal) {
    const auto stored = transfers_.stageable(goal.type, goal.domain);
    if (stored) transfers_.stage(goal.id, producers_.operand(*stored, goal.domain));
    return stored.has_value();
  }

  /// The goal is carried from one iteration to the next, as an accumulator or a running sum.
  bool by_loop(const Goal& goal) {
    if (draft_.loop_depth() >= max_loop_depth) return false;
    const std::uint32_t count = draft_.choices.scaled(2, 6) - (draft_.choices.percent(10) ? 1 : 0);
    if (const auto product = draft_.choices.percent(70)
                                 ? producers_.plan_product(goal.type, goal.domain, count)
                                 : std::nullopt) {
      producers_.produce({goal.id, goal.type, product->addend});
      draft_.loop(goal.type.scope, count,
                  [&] { producers_.emit_product(goal, *product, goal.id); });
      return true;
    }
    const auto operands = operands_for(draft_, Operator::add, goal.type.component, goal.domain);
    if (!operands) return false;
    const Domain term = operands->second.share(count);
    if (term.kind == Domain::Kind::grid && term.limit == 0) return false;
    producers_.produce({goal.id, goal.type, operands->first});
    draft_.loop(goal.type.scope, count, [&] {
      draft_.emit(
          op::Arithmetic{goal.id, Operator::add, goal.id, producers_.operand(goal.type, term)});
    });
    return true;
  }

  bool by_branch(const Goal& goal) {
    const std::function<void()> assign = [&] { producers_.produce(goal); }, skip = [] {};
    const bool one_armed = draft_.choices.percent(40);
    if (one_armed) assign();
    draft_.branch(goal.type.scope, assign, one_armed ? skip : assign);
    return true;
  }

  Draft& draft_;
  Transfers& transfers_;
  Producers& producers_;
};

}  // namespace

bool try_a_way(Draft& draft, Transfers& transfers, Producers& producers,
               const Producers::Goal& goal) {
  return Ways(draft, transfers, producers).try_one(goal);
}

}  // namespace coopref::generator
