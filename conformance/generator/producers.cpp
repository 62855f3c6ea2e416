#include "conformance/generator/producers.h"

#include "conformance/generator/sparse.h"
#include "conformance/generator/ways.h"
#include "emulator/matrix/exactness.h"
#include "emulator/matrix/typing.h"

namespace coopref::generator {
namespace {

constexpr int max_attempts = 6;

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
    done = try_a_way(draft_, transfers_, *this, goal);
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
  if (c.use != Use::accumulator || domain.only_moved() ||
      (domain.error_free && is_float(c.component)))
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
  Domain sum =
      draft_.computable(c.component, domain, known && draft_.may_depend_on(known->evidence));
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

}  // namespace coopref::generator
