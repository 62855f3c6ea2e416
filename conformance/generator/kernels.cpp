#include "conformance/generator/kernels.h"

#include "conformance/generator/producers.h"
#include "emulator/matrix/typing.h"

namespace coopref::generator {
namespace {

// Of all the accumulators of an invocation together. A GPU has 255 registers for each.
constexpr std::uint32_t most_live_components = 288;

/// How the factors of a step reach its multiply-adds.
enum class Feed : std::uint8_t {
  direct,
  prefetched,       // loaded one step ahead, into matrices of their own
  double_buffered,  // loaded one step ahead, and parked in the half of a buffer that is not in use
};

/// A loop over K that multiplies a column of A's tiles by a row of B's.
class TiledProduct {
 public:
  TiledProduct(Draft& draft, Transfers& transfers, Producers& producers,
               const Producers::Product& product)
      : draft_(draft), transfers_(transfers), producers_(producers), product_(product) {}

  void emit(const MatrixType& sum, std::uint32_t steps) {
    Choices& choices = draft_.choices;
    const std::uint32_t room =
        most_live_components * draft_.launch().invocations(sum.scope) / sum.size();
    rows_ = std::clamp(room, 1U, choices.between(1, 4));
    const std::uint32_t columns = std::clamp(room / rows_, 1U, choices.between(1, 4));
    for (std::uint32_t i = 0; i < rows_ * columns; ++i)
      sums_.push_back(producers_.fresh(sum, product_.addend));

    const Feed feed = choices.one_of({Feed::direct, Feed::prefetched, Feed::double_buffered});
    const bool quantised = draft_.offers(Feature::tensor_addressing) &&
                           draft_.offers(Feature::block_loads) && choices.percent(35);
    for (std::uint32_t i = 0; i < rows_ + columns; ++i) {
      const MatrixType& type = i < rows_ ? product_.a : product_.b;
      Factor& factor = factors_.emplace_back(
          draft_.declare(type), i < rows_ ? product_.factors.first : product_.factors.second,
          quantised && i < rows_);
      factor.next = feed == Feed::direct ? factor.current : draft_.declare(type);
    }
    if (feed == Feed::direct) {
      draft_.loop(sum.scope, steps, [&] {
        fetch();
        multiply(&Factor::current);
      });
    } else if (feed == Feed::prefetched) {
      prefetch(sum.scope, steps);
    } else {
      double_buffer(sum.scope, steps);
    }
    for (const MatrixId id : sums_) transfers_.store(id);
  }

 private:
  struct Factor {
    MatrixId current;
    Domain domain;
    bool quantised;
    MatrixId next = {};
  };

  void fetch() {
    for (const Factor& factor : factors_) {
      if (!factor.quantised) {
        transfers_.load(factor.next, factor.domain);
        continue;
      }
      transfers_.load_tensor(
          factor.next, factor.domain, [&] { transfers_.load(factor.next, factor.domain); },
          Transfers::Decoding::nibbles);
    }
  }

  void multiply(MatrixId Factor::* which) {
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      producers_.multiply(product_, sums_[i], factors_[i % rows_].*which,
                          factors_[rows_ + i / rows_].*which, sums_[i]);
    }
  }

  void prefetch(Scope scope, std::uint32_t steps) {
    fetch();
    draft_.loop(scope, steps - 1, [&] {
      for (const Factor& factor : factors_) draft_.emit(op::Convert{factor.current, factor.next});
      fetch();
      multiply(&Factor::current);
    });
    multiply(&Factor::next);
  }

  void double_buffer(Scope scope, std::uint32_t steps) {
    std::vector<Transfers::Slots> halves;
    halves.reserve(factors_.size());
    for (const Factor& factor : factors_)
      halves.push_back(transfers_.reserve_slots(draft_.program()[factor.next], 2));
    const auto park = [&](const Expr& half) {
      op::Barrier barrier{draft_.divergent() ? Scope::subgroup : Scope::workgroup};
      for (std::size_t i = 0; i < factors_.size(); ++i) {
        transfers_.store_slot(factors_[i].next, halves[i], half);
        const Storage storage = draft_.program()[halves[i].region.array].storage;
        if (std::ranges::count(barrier.storage, storage) == 0) barrier.storage.push_back(storage);
      }
      draft_.emit(std::move(barrier));
    };
    fetch();
    park(expr::u32(0));
    draft_.loop(scope, steps, [&] {
      const Expr half = expr::binary(Operator::bit_and, draft_.counter(), expr::u32(1));
      fetch();
      for (std::size_t i = 0; i < factors_.size(); ++i)
        transfers_.load_slot(factors_[i].current, halves[i], half);
      multiply(&Factor::current);
      park(expr::binary(Operator::bit_xor, half, expr::u32(1)));
    });
  }

  Draft& draft_;
  Transfers& transfers_;
  Producers& producers_;
  const Producers::Product& product_;
  std::uint32_t rows_ = 1;
  std::vector<Factor> factors_;  // the tiles of A, then those of B
  std::vector<MatrixId> sums_;
};

bool emit_tiled_product(Draft& draft, Transfers& transfers) {
  const Scope scope = draft.some_scope();
  const MatrixType sum = draft.some_type(scope, Use::accumulator);
  const std::uint32_t steps = draft.choices.between(2, 5);
  Producers producers(draft, transfers, draft.choices.percent(30) ? 1 : 0);
  const auto product = producers.plan_product(sum, {}, steps);
  if (product) TiledProduct(draft, transfers, producers, *product).emit(sum, steps);
  return product.has_value();
}

/// The types of attention with square tiles of K and V, so that one form serves both products.
struct Attention {
  const Form* form;
  MatrixType q, k, scores;
};

/// Its sums round and it calls exp, so only a profile can say what it gives.
std::vector<Attention> attentions(const Draft& draft, Scope scope) {
  std::vector<Attention> all;
  if (!draft.may_round() || !draft.offers(Feature::reductions) ||
      !draft.offers(Feature::conversions))
    return all;
  for (const Form* form : draft.forms(scope)) {
    const auto& [a, b, sum] = form->types;
    const std::uint32_t m = form->shape.m, n = std::max(form->shape.n, form->shape.k);
    const Attention attention{form,
                              {a, scope, m, n, Use::a},
                              {b, scope, n, n, Use::b},
                              {sum, scope, m, n, Use::accumulator}};
    if ((sum != Type::f32 && sum != Type::f16) || !draft.may_round(sum, a) ||
        (!form->flexible && form->shape.n != form->shape.k) || !draft.lists(attention.q) ||
        !draft.lists(attention.k) || !draft.lists(attention.scores))
      continue;
    const Form* known = draft.profile->capabilities.find_form(
        request_for(attention.q, attention.k, attention.scores, false, form->path), draft.launch());
    if (known && draft.may_depend_on(known->evidence)) all.push_back(attention);
  }
  return all;
}

/// Flash attention's loop: each step rescales the output and the rows' sums to a running maximum.
bool emit_online_softmax(Draft& draft, Transfers& transfers) {
  const Scope scope = draft.some_scope();
  const std::vector<Attention> possible = attentions(draft, scope);
  if (possible.empty()) return false;
  const auto [form, q_type, k_type, scores_type] = draft.choices.one_of(possible);
  const Type type = scores_type.component;
  const auto filled = [&](const MatrixType& of, double value) {
    const MatrixId id = draft.declare(of);
    draft.emit(op::Fill{id, draft.constant(of.component, from_double(of.component, value))});
    return id;
  };
  const auto loaded = [&](const MatrixType& of, const Domain& domain) {
    const MatrixId id = draft.declare(of);
    transfers.load(id, domain);
    return id;
  };
  const Expr x = expr::argument(0, type), y = expr::argument(1, type);
  const FunctionId larger = draft.declare({{type, type}, expr::binary(Operator::maximum, x, y)});
  Expr weight = expr::binary(Operator::subtract, x, y);
  if (draft.may_depend_on(draft.profile->compiler.evidence) &&
      draft.profile->compiler.in_cases.contains({FormulaFunction::exp, type}))
    weight = expr::call(FormulaFunction::exp, {std::move(weight)});
  const FunctionId weigh = draft.declare({{type, type}, std::move(weight)});

  // No product of these reaches 1, so with this bias every score is positive. A maximum must not
  // meet zeros of both signs.
  const Domain small{Domain::Kind::grid, 3, 2};
  const MatrixId bias = filled(scores_type, q_type.columns), ones = filled(k_type, 1);
  const MatrixId q = loaded(q_type, small), maximum = filled(scores_type, 1);
  const MatrixId total = filled(scores_type, 0), output = filled(scores_type, 0);
  draft.loop(scope, draft.choices.between(2, 4), [&] {
    const MatrixId scores = draft.declare(scores_type), highest = draft.declare(scores_type);
    const MatrixId decay = draft.declare(scores_type), weights = draft.declare(q_type);
    draft.emit(op::MulAdd{scores, q, loaded(k_type, small), bias, false, form->path});
    draft.emit(op::Reduce{highest, scores, ReduceMask::row, larger});
    draft.emit(op::PerComponent{highest, larger, {highest, maximum}});
    draft.emit(op::PerComponent{scores, weigh, {scores, highest}});
    draft.emit(op::PerComponent{decay, weigh, {maximum, highest}});
    draft.emit(op::Convert{maximum, highest});
    draft.emit(op::Convert{weights, scores});
    // A product with ones sums the rows in an order that the profile knows for every shape.
    for (const auto& [sum, values] : {std::pair{total, ones}, {output, loaded(k_type, small)}}) {
      draft.emit(op::Arithmetic{sum, Operator::multiply, sum, decay});
      draft.emit(op::MulAdd{sum, weights, values, sum, false, form->path});
    }
  });
  for (const MatrixId result : {output, total, maximum}) transfers.store(result);
  return true;
}

}  // namespace

bool emit_kernel(Draft& draft, Transfers& transfers) {
  return (draft.choices.percent(35) && emit_online_softmax(draft, transfers)) ||
         emit_tiled_product(draft, transfers);
}

}  // namespace coopref::generator
