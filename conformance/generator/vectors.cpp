#include "conformance/generator/vectors.h"

#include "conformance/generator/functions.h"
#include "emulator/matrix/exactness.h"
#include "emulator/program/vectors.h"
#include "emulator/support/multiples.h"

namespace coopref::generator {
namespace {

constexpr std::uint32_t max_active_invocations = 96;  // the interpreter takes them one by one
constexpr std::uint32_t vector_alignment = 16, matrix_alignment = 64;

/// The layouts in which the draft knows where the elements of such a matrix lie.
std::vector<VectorLayout> layouts_for(const Draft& draft, const VectorTypes& types,
                                      bool transposed) {
  std::vector<VectorLayout> layouts;
  for (const VectorLayout layout : all_of<VectorLayout>()) {
    const VectorProduct product{types, 1, 1, layout, transposed, false};
    if (check_layout(product)) continue;
    if (!is_optimal(layout) ||
        (draft.profile && draft.may_depend_on(draft.profile->capabilities.vectors.layout_evidence)))
      layouts.push_back(layout);
  }
  return layouts;
}

/// Only sums of integers are portable.
bool is_predicted(const Draft& draft, const VectorForm& form) {
  const VectorTypes& types = form.types;
  if (!has_arithmetic(types.input) || layouts_for(draft, types, false).empty()) return false;
  if (!draft.profile) return !is_float(types.result);
  const VectorForm* known =
      draft.profile->capabilities.vectors.find_form(types, true, form.transposes);
  return known && (!is_float(types.result) || draft.may_depend_on(known->evidence));
}

/// Like Producers, it works backwards from the store, and asks each operand for a domain.
class Network {
 public:
  Network(Draft& draft, Arrays& arrays) : draft_(draft), arrays_(arrays), choices_(draft.choices) {
    for (const VectorForm& form : draft.listed.vectors.forms) {
      if (is_predicted(draft, form)) forms_.push_back(&form);
    }
  }

  void emit() {
    const std::uint32_t invocations = draft_.launch().workgroup_size();
    own_slot_ = {invocation(), std::min(invocations, max_active_invocations)};
    const std::optional<Index> round =
        choices_.percent(15)
            ? std::optional(Index{expr::leaf(Expr::Kind::counter, draft_.new_counter().index), 2})
            : std::nullopt;
    if (round) rounds_ = {*round};

    // Integers have most of the forms, but floats the most that can go wrong.
    Type component = choices_.one_of(forms_)->types.result;
    for (int tries = 0; tries < 4 && !is_float(component); ++tries)
      component = choices_.one_of(forms_)->types.result;
    emit_store({component, some_length()});

    // Unlike matrices, vectors need neither whole subgroups nor uniform control flow.
    if (round) {
      const Expr count = choices_.percent(50) ? draft_.number(2) : invocation_modulo(3);
      block_ = {op::Loop{{round->value.index}, count, std::move(block_)}};
    }
    if (choices_.percent(30)) {
      const Expr condition =
          choices_.percent(50)
              ? invocation_modulo(choices_.between(2, 5))
              : expr::binary(Operator::less, invocation(), draft_.number(choices_.scaled(1, 40)));
      block_ = {op::Branch{condition, std::move(block_)}};
    }
    if (own_slot_.count < invocations) {
      block_ = {op::Branch{expr::binary(Operator::less, invocation(), expr::u32(own_slot_.count)),
                           std::move(block_)}};
    }
    draft_.emit(op::Invocations{std::move(block_)});
  }

 private:
  static Expr invocation() { return expr::leaf(Expr::Kind::invocation_id); }
  static Expr invocation_modulo(std::uint32_t count) {
    return expr::binary(Operator::remainder, invocation(), expr::u32(count));
  }

  std::uint32_t some_length() {
    const std::uint32_t length = choices_.percent(50)   ? choices_.one_of({8U, 16U, 16U, 32U, 64U})
                                 : choices_.percent(95) ? choices_.between(1, 40)
                                                        : choices_.between(41, 140);
    return std::min(length, draft_.listed.vectors.max_components);
  }

  Expr byte_offset(const Region& region) {
    const std::uint32_t size = draft_.program()[region.array].entry_size();
    const Expr entry = arrays_.element(region);
    return size == 1 ? entry : expr::binary(Operator::multiply, entry, expr::u32(size));
  }

  /// A slot for each invocation, and for each of its executions that writes.
  Region reserve_slots(Role role, const VectorType& type) {
    std::vector<Index> indices = rounds_;
    indices.push_back(own_slot_);
    // An entry has up to 32 bytes.
    ArrayId array = arrays_.choose(role, type.component,
                                   Region{{}, 0, 0, indices}.slots() * (type.size() + 32));
    // glslang finds no overload for an array of bf16, which an earlier matrix may have made.
    if (!has_arithmetic(draft_.program()[array].scalar))
      array = arrays_.plain_buffer(type.component);
    if (role == Role::output)
      std::ranges::copy(arrays_.slot_indices(array, Scope::workgroup, role),
                        std::back_inserter(indices));
    return arrays_.reserve(array, type.size(), vector_alignment, std::move(indices));
  }

  /// Draws the same pieces of each slot.
  void fill(const Region& region, Type type, const Domain& domain,
            const std::vector<std::size_t>& pieces, std::size_t size) {
    std::vector<std::size_t> starts;
    for (std::size_t slot = 0; slot < region.slots(); ++slot) {
      for (const std::size_t piece : pieces)
        starts.push_back(region.start + slot * region.slot_size + piece);
    }
    draft_.fill({region.array, type, domain, std::move(starts), size});
  }

  void emit_store(const VectorType& type) {
    const Region region = reserve_slots(Role::output, type);
    constants_ = arrays_.plain_buffer(choices_.one_of({Type::u32, Type::f16, Type::s8}));
    budget_ = choices_.weighted<int>({{35, 1}, {25, 2}, {25, 4}, {15, 7}});
    const VectorId source = produce(type, {});
    block_.emplace_back(op::StoreVector{source, region.array, byte_offset(region)});
  }

  template <class Op>
  VectorId define(Op statement) {
    const VectorId id = statement.result = {defined_++};
    block_.emplace_back(std::move(statement));
    return id;
  }

  VectorId produce(const VectorType& type, const Domain& domain) {
    for (int attempt = 0; budget_ > 0 && !domain.only_moved() && attempt < 4; ++attempt) {
      --budget_;
      const auto way =
          choices_.weighted<decltype(&Network::by_product)>({{65, &Network::by_product},
                                                             {25, &Network::by_arithmetic},
                                                             {10, &Network::by_conversion}});
      if (const auto id = (this->*way)(type, domain)) return *id;
      ++budget_;
    }
    const Region region = reserve_slots(Role::input, type);
    fill(region, type.component, domain, {0}, type.size());
    return define(
        op::LoadVector{{}, region.array, byte_offset(region), type.component, type.length});
  }

  std::optional<VectorId> by_arithmetic(const VectorType& type, const Domain& domain) {
    using enum Operator;
    const Operator op = choices_.one_of({add, subtract, multiply, divide, minimum, maximum});
    const auto operands = operands_for(draft_, op, type.component, domain);
    if (!operands) return std::nullopt;
    return define(op::VectorArithmetic{{},
                                       op,
                                       produce(type, operands->first),
                                       produce(type, operands->second),
                                       type.component,
                                       type.length});
  }

  /// It never rounds, since a compiler may skip the rounding of a float that is widened again.
  std::optional<VectorId> by_conversion(const VectorType& type, const Domain& domain) {
    const VectorTypes& types = choices_.one_of(forms_)->types;
    const Type from = choices_.percent(70) ? types.result : types.input;
    if (from == type.component) return std::nullopt;
    const Domain source = source_for(choices_, from, type.component, domain, true);
    return define(
        op::ConvertVector{{}, produce({from, type.length}, source), type.component, type.length});
  }

  std::optional<VectorId> by_product(const VectorType& type, const Domain& domain) {
    const bool on_grid = domain.kind == Domain::Kind::grid;
    std::vector<const VectorForm*> fitting = forms_;
    std::erase_if(fitting, [&](const VectorForm* form) {
      return form->types.result != type.component || (on_grid && form->types.packed);
    });
    if (fitting.empty()) return std::nullopt;
    const VectorForm& form = *choices_.one_of(fitting);
    const VectorTypes& types = form.types;
    op::VectorMulAdd product{.types = types, .m = type.length, .k = some_length()};
    if (types.packed) product.k = round_up(product.k, 4U);
    product.transposed =
        form.transposes && choices_.percent(20) && !layouts_for(draft_, types, true).empty();
    product.layout = choices_.one_of(layouts_for(draft_, types, product.transposed));

    DomainPair terms;
    Domain bias;
    if (on_grid) {
      const Domain term = domain.share(product.k * 4 / 3 + 1);
      if (term.limit == 0) return std::nullopt;
      terms = factors(choices_, term, types.interpretation, types.matrix);
      terms.first = source_for(choices_, types.input, types.interpretation, terms.first, true);
      bias = domain.share(4).within(types.bias);
    } else if (is_float(types.input) && !is_float(types.interpretation)) {
      terms.first = {Domain::Kind::grid, 700, 2};  // with ties, and with values that saturate
    } else if (!types.packed && size_of(types.input) > size_of(types.interpretation) &&
               !is_float(types.input) && choices_.percent(75)) {
      terms.first = Domain{Domain::Kind::grid, 300}.within(types.input);  // or nearly all saturate
    }
    product.input = produce(product_of(product).input(), terms.first);
    product.array = constants_;
    place_matrix(product, terms.second);
    if (choices_.percent(65)) {
      const std::uint32_t size = product.m * size_of(types.bias);
      const Region region = arrays_.reserve(constants_, size, vector_alignment, some_choice());
      fill(region, types.bias, bias, {0}, size);
      product.bias = byte_offset(region);
    }
    return define(std::move(product));
  }

  /// Mostly all invocations have the same matrix and bias. They need not.
  std::vector<Index> some_choice() {
    if (choices_.percent(82)) return {};
    const std::uint32_t count = choices_.between(2, 3);
    return {{invocation_modulo(count), count}};
  }

  void place_matrix(op::VectorMulAdd& product, const Domain& domain) {
    VectorMatrix matrix = product_of(product).matrix(0);
    if (!is_optimal(matrix.layout)) {
      matrix.stride = round_up(matrix.line_size(), 16U) +
                      (choices_.percent(60) ? 0 : 16 * choices_.between(1, 2));
      product.stride = draft_.number(static_cast<std::uint32_t>(matrix.stride));
    }
    const VectorCapabilities& device =
        (draft_.profile ? draft_.profile->capabilities : draft_.listed).vectors;
    const VectorPlaces places(device, matrix);
    const Region region =
        arrays_.reserve(constants_, places.size(), matrix_alignment, some_choice());
    product.offset = byte_offset(region);
    if (!is_optimal(matrix.layout)) {
      std::vector<std::size_t> lines(places.lines().count);
      for (std::size_t i = 0; i < lines.size(); ++i) lines[i] = i * matrix.stride;
      return fill(region, matrix.component, domain, lines, matrix.line_size());
    }
    // Only a conversion makes an optimal layout, so further inputs keep this matrix.
    const VectorMatrix plain{matrix.component, matrix.rows, matrix.columns, VectorLayout::row_major,
                             matrix.line_size()};
    Bytes values(plain.rows * plain.stride);
    const std::span all(draft_.test.inputs[constants_.index]);
    for (std::size_t slot = 0; slot < region.slots(); ++slot) {
      draw(choices_, plain.component, domain, std::array{std::span(values)});
      convert_matrix(device, plain, values, matrix,
                     all.subspan(region.start + slot * region.slot_size));
    }
  }

  Draft& draft_;
  Arrays& arrays_;
  Choices& choices_;
  std::vector<const VectorForm*> forms_;
  Index own_slot_{};
  std::vector<Index> rounds_;  // of the loop around it all, if there is one
  ArrayId constants_;          // the matrices and biases
  Block block_;
  std::uint32_t defined_ = 0;
  int budget_ = 0;  // of statements other than loads and the store
};

}  // namespace

bool offers_network(const Draft& draft) {
  return std::ranges::any_of(draft.listed.vectors.forms,
                             [&](const VectorForm& form) { return is_predicted(draft, form); });
}

void emit_network(Draft& draft, Arrays& arrays) { Network(draft, arrays).emit(); }

}  // namespace coopref::generator
