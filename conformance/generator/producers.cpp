#include "conformance/generator/producers.h"

#include "conformance/generator/functions.h"
#include "conformance/generator/sparse.h"
#include "emulator/matrix/exactness.h"
#include "emulator/matrix/typing.h"

namespace coopref::generator {
namespace {

constexpr int max_attempts = 6;
constexpr std::size_t max_loop_depth = 2;

}  // namespace

MatrixId Producers::operand(const MatrixType& type, const Domain& domain) {
  for (const auto& [id, held] : draft_.finished) {
    if (draft_.program()[id] == type && domain.contains(held) && draft_.choices.percent(30))
      return id;
  }
  const MatrixId id = fresh(type, domain);
  draft_.finished.push_back({id, domain});
  return id;
}

MatrixId Producers::fresh(const MatrixType& type, const Domain& domain) {
  const MatrixId id = draft_.declare(type);
  produce({id, type, domain});
  return id;
}

MatrixId Producers::first_operand(const Goal& goal, const Domain& domain) {
  if (!draft_.choices.percent(25)) return operand(goal.type, domain);
  produce({goal.id, goal.type, domain});
  return goal.id;
}

void Producers::produce(const Goal& goal) {
  // Stopping early leaves some of the budget for the operands that come later.
  const bool go_on = budget_ > 0 && (depth_ == 0 || draft_.choices.percent(60));
  --budget_;
  ++depth_;
  bool done = false;
  for (int attempt = 0; go_on && !done && attempt < max_attempts; ++attempt) {
    const Way way = draft_.choices.weighted<Way>({{32, &Producers::by_mul_add},
                                                  {13, &Producers::by_arithmetic},
                                                  {2, &Producers::by_negation},
                                                  {4, &Producers::by_scaling},
                                                  {14, &Producers::by_conversion},
                                                  {12, &Producers::by_transposition},
                                                  {12, &Producers::by_reduction},
                                                  {8, &Producers::by_map},
                                                  {7, &Producers::by_staging},
                                                  {6, &Producers::by_loop},
                                                  {3, &Producers::by_branch}});
    done = (this->*way)(goal);
  }
  if (!done) {
    ++budget_;
    produce_leaf(goal);
  }
  --depth_;
}

void Producers::produce_leaf(const Goal& goal) {
  Choices& choices = draft_.choices;
  if (choices.percent(6))
    return draft_.emit(op::Fill{goal.id, draft_.some_constant(goal.type.component, goal.domain)});
  if (choices.percent(7) && transfers_.known_length(goal.type))
    return transfers_.load_components(goal.id, goal.domain);
  if (!draft_.offers(Feature::tensor_addressing) || choices.percent(76))
    return transfers_.load(goal.id, goal.domain);
  transfers_.load_tensor(goal.id, goal.domain, [&] { produce(goal); });
}

std::optional<Producers::Product> Producers::plan_product(const MatrixType& c, const Domain& domain,
                                                          std::uint32_t repeats) {
  Choices& choices = draft_.choices;
  if (c.use != Use::accumulator || domain.only_moved() || (domain.firm && is_float(c.component)))
    return std::nullopt;
  std::vector<const Form*> fitting;
  for (const Form* form : forms_for_product(draft_, c)) {
    const auto fits = [&](std::uint32_t size, std::uint32_t listed) {
      return form->flexible ? size % listed == 0 : size == listed;
    };
    if (form->types.accumulator == c.component && fits(c.rows, form->shape.m) &&
        fits(c.columns, form->shape.n))
      fitting.push_back(form);
  }
  if (fitting.empty()) return std::nullopt;
  const Form& form = *choices.one_of(fitting);
  const std::uint32_t k = draft_.some_dimension(form, form.shape.k, std::max(c.rows, c.columns));
  const bool has_rivals =
      std::ranges::any_of(fitting, [&](const Form* other) { return other->path != form.path; });
  Product product{{form.types.a, c.scope, c.rows, k, Use::a},
                  {form.types.b, c.scope, k, c.columns, Use::b},
                  {},
                  domain,
                  form.saturating,
                  has_rivals && choices.percent(80) ? form.path : "",
                  form.sparse};

  MulAddRequest request = request_for(product.a, product.b, c, form.saturating, product.path);
  request.sparse = form.sparse;
  const Form* known =
      draft_.profile ? draft_.profile->capabilities.find_form(request, draft_.launch()) : nullptr;
  Domain sum = draft_.computable(c.component, domain, known && draft_.may_rely_on(known->evidence));
  if (sum.kind == Domain::Kind::any) {
    // Only the addition of C may overflow before it saturates.
    if (form.saturating)
      product.factors =
          factors(choices, some_grid(choices, c.component).share(k), form.types.a, form.types.b);
    return product;
  }
  if (is_float(c.component))
    sum.limit = std::min(sum.limit, (1U << std::min(summed_digits(form.types), 30)) - 1);
  product.addend = sum.share(4);
  const Domain term = sum.share(k * repeats * 4 / 3 + 1);
  if (term.limit == 0) return std::nullopt;
  product.factors = factors(choices, term, form.types.a, form.types.b);
  return product;
}

void Producers::multiply(const Product& product, MatrixId result, MatrixId a, MatrixId b,
                         MatrixId c) {
  op::MulAdd statement{result, a, b, c, product.saturating, product.path};
  if (product.sparse)
    statement.sparsity = draft_.number(static_cast<std::uint32_t>(draft_.choices.word()));
  draft_.emit(std::move(statement));
}

void Producers::emit_product(const Goal& goal, const Product& product, MatrixId c) {
  const MatrixId a = operand(product.a, product.factors.first);
  multiply(product, goal.id, a, operand(product.b, product.factors.second), c);
}

bool Producers::by_mul_add(const Goal& goal) {
  const auto product = plan_product(goal.type, goal.domain, 1);
  if (product) emit_product(goal, *product, first_operand(goal, product->addend));
  return product.has_value();
}

bool Producers::by_arithmetic(const Goal& goal) {
  const Operator op = draft_.choices.one_of(
      {Operator::add, Operator::subtract, Operator::multiply, Operator::divide});
  const auto operands = operands_for(draft_, op, goal.type.component, goal.domain);
  if (!operands) return false;
  draft_.emit(op::Arithmetic{goal.id, op, first_operand(goal, operands->first),
                             operand(goal.type, operands->second)});
  return true;
}

bool Producers::by_negation(const Goal& goal) {
  const Type type = goal.type.component;
  if (!has_arithmetic(type) || goal.domain.only_moved() || goal.domain.nonnegative) return false;
  draft_.emit(op::Negate{
      goal.id, first_operand(goal, draft_.computable(type, goal.domain, draft_.may_round()))});
  return true;
}

bool Producers::by_scaling(const Goal& goal) {
  const auto operands = operands_for(draft_, Operator::multiply, goal.type.component, goal.domain);
  if (!operands) return false;
  draft_.emit(op::Scale{goal.id, first_operand(goal, operands->first),
                        draft_.some_constant(goal.type.component, operands->second)});
  return true;
}

bool Producers::by_conversion(const Goal& goal) {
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
  draft_.emit(op::Convert{goal.id, operand(from, source), saturating});
  return true;
}

bool Producers::by_transposition(const Goal& goal) {
  Choices& choices = draft_.choices;
  const Type to = goal.type.component;
  if (!draft_.offers(Feature::conversions) || goal.type.use == Use::accumulator ||
      (goal.type.use == Use::a && !draft_.has_maintenance1()))
    return false;
  MatrixType from{to, goal.type.scope, goal.type.columns, goal.type.rows, Use::accumulator};
  Domain source = goal.domain;
  if (draft_.has_maintenance1() && !goal.domain.only_moved() && choices.percent(60)) {
    from.component = choices.one_of(draft_.forms(from.scope))->types.accumulator;
    source = source_for(choices, from.component, to, source, !draft_.may_round(from.component, to));
  }
  if (!draft_.lists(from)) return false;
  draft_.emit(op::Transpose{goal.id, operand(from, source)});
  return true;
}

bool Producers::by_reduction(const Goal& goal) {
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
                 draft_.may_rely_on(rule.evidence);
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
      goal.id, operand(from, source), mask,
      draft_.declare(
          {{type, type}, expr::binary(op, expr::argument(0, type), expr::argument(1, type))})});
  return true;
}

bool Producers::by_map(const Goal& goal) {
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
    sources.push_back(sources.empty() ? first_operand(goal, domain) : operand(goal.type, domain));
  draft_.emit(
      given == Given::position_and_extras
          ? Statement(op::PerElement{goal.id, map.id, sources, map.extras})
          : Statement(op::PerComponent{goal.id, map.id, sources, given == Given::position}));
  return true;
}

bool Producers::by_staging(const Goal& goal) {
  const auto stored = transfers_.stageable(goal.type, goal.domain);
  if (stored) transfers_.stage(goal.id, operand(*stored, goal.domain));
  return stored.has_value();
}

/// The goal is carried from one iteration to the next, as an accumulator or a running sum.
bool Producers::by_loop(const Goal& goal) {
  if (draft_.loop_depth() >= max_loop_depth) return false;
  const std::uint32_t count = draft_.choices.scaled(2, 6) - (draft_.choices.percent(10) ? 1 : 0);
  if (const auto product =
          draft_.choices.percent(70) ? plan_product(goal.type, goal.domain, count) : std::nullopt) {
    produce({goal.id, goal.type, product->addend});
    draft_.loop(goal.type.scope, count, [&] { emit_product(goal, *product, goal.id); });
    return true;
  }
  const auto operands = operands_for(draft_, Operator::add, goal.type.component, goal.domain);
  if (!operands) return false;
  const Domain term = operands->second.share(count);
  if (term.kind == Domain::Kind::grid && term.limit == 0) return false;
  produce({goal.id, goal.type, operands->first});
  draft_.loop(goal.type.scope, count, [&] {
    draft_.emit(op::Arithmetic{goal.id, Operator::add, goal.id, operand(goal.type, term)});
  });
  return true;
}

bool Producers::by_branch(const Goal& goal) {
  const std::function<void()> assign = [&] { produce(goal); }, skip = [] {};
  const bool one_armed = draft_.choices.percent(40);
  if (one_armed) assign();
  draft_.branch(goal.type.scope, assign, one_armed ? skip : assign);
  return true;
}

}  // namespace coopref::generator
