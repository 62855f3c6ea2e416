#include "emulator/program/frame.h"

#include <algorithm>

#include "emulator/matrix/elementwise.h"
#include "emulator/matrix/fragment.h"
#include "emulator/matrix/multiply.h"
#include "emulator/matrix/reduce.h"
#include "emulator/matrix/tensor_access.h"
#include "emulator/program/sparsity.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

Combiner::Algebra algebra_of(const Expr& body) {
  using enum Combiner::Algebra;
  using enum Operator;
  const auto is_argument = [](const Expr& node) { return node.kind == Expr::Kind::argument; };
  if (body.kind != Expr::Kind::binary || !std::ranges::all_of(body.operands, is_argument) ||
      body.operands[0].index == body.operands[1].index) {
    return unknown;
  }
  if (body.op == minimum || body.op == maximum) return order_free;
  if (is_float(body.type)) return body.op == add ? float_sum : unknown;
  return std::ranges::count(std::array{add, multiply, bit_and, bit_or, bit_xor}, body.op) > 0
             ? order_free
             : unknown;
}

/// These involve several subgroups or single invocations, and never come to a Frame.
template <class Op>
constexpr bool is_the_interpreters =
    op::OnVectors<Op> ||
    std::is_constructible_v<std::variant<op::Barrier, op::Loop, op::Branch, op::Invocations,
                                         op::SetComponent, op::SetEntry>,
                            std::in_place_type_t<Op>>;

}  // namespace

Frame::Frame(Context& context, const Program& program, std::vector<Memory>& arrays,
             Matrices& workgroup_matrices, std::uint32_t subgroup)
    : context_(context),
      program_(program),
      arrays_(arrays),
      workgroup_matrices_(workgroup_matrices),
      subgroup_(subgroup),
      matrices_(program.matrices.size()),
      lengths_(program.matrices.size()) {
  for (const TensorLayoutType& type : program.layouts) layouts_.push_back({type});
  for (const TensorViewType& type : program.views) views_.push_back({type});
}

void Frame::perform(const Statement& statement) {
  std::visit(
      [&](const auto& operation) {
        if constexpr (requires { slot(operation.result) = run(operation); }) {
          slot(operation.result) = run(operation);
        } else if constexpr (requires { run(operation); }) {
          run(operation);
        } else {
          static_assert(is_the_interpreters<std::decay_t<decltype(operation)>>,
                        "this operation needs a Frame::run");
        }
      },
      statement);
}

Element Frame::read(const Expr& node, std::uint32_t) {
  if (node.kind == Expr::Kind::counter) return {counters_[node.index]};
  if (node.kind == Expr::Kind::workgroup_id) return {context_.agent.workgroup};
  if (node.kind == Expr::Kind::subgroup_id) return {subgroup_};
  std::uint32_t& known = lengths_[node.index];
  if (known == 0) known = length(context_, program_[MatrixId{node.index}]);
  return {known};
}

std::optional<Matrix>& Frame::slot(MatrixId id) {
  return (program_[id].scope == Scope::workgroup ? workgroup_matrices_ : matrices_)[id.index];
}

Matrix& Frame::operator[](MatrixId id) {
  std::optional<Matrix>& matrix = slot(id);
  if (!matrix) matrix = Matrix::undefined(program_[id]);
  return *matrix;
}

void Frame::set_counter(CounterId counter, std::uint32_t value) {
  if (counter.index >= counters_.size()) counters_.resize(counter.index + 1);
  counters_[counter.index] = value;
}

bool Frame::agrees_with(Frame& other, const Statement& statement) {
  const auto parts = parts_of(statement);
  using std::ranges::all_of;
  return all_of(parts.expressions,
                [&](auto* x) { return value(*x).bits == other.value(*x).bits; }) &&
         all_of(parts.layouts,
                [&](auto* t) { return layouts_[t->index] == other.layouts_[t->index]; }) &&
         all_of(parts.views, [&](auto* v) { return views_[v->index] == other.views_[v->index]; });
}

Pointer Frame::pointer(ArrayId array, const Expr& element) {
  const std::uint32_t entry_size = program_[array].entry_size();
  return {arrays_[array.index], std::uint64_t{index(element)} * entry_size, entry_size};
}

std::int64_t Frame::stride(const Expr& expr) { return to_integer(expr.type, index(expr)); }

std::vector<std::uint32_t> Frame::indices(const std::vector<Expr>& exprs) {
  std::vector<std::uint32_t> values;
  values.reserve(exprs.size());
  for (const Expr& expr : exprs) values.push_back(index(expr));
  return values;
}

Matrix Frame::run(const op::Load& load) {
  return coopref::load(context_, program_[load.result], pointer(load.array, load.element),
                       stride(load.stride), load.layout);
}

void Frame::run(const op::Store& store) {
  coopref::store(context_, (*this)[store.source], pointer(store.array, store.element),
                 stride(store.stride), store.layout);
}

Matrix Frame::run(const op::Fill& fill) {
  return Matrix::filled(program_[fill.result], value(fill.value));
}

Matrix Frame::run(const op::MulAdd& product) {
  const Bytes kept =
      product.sparsity ? kept_by(index(*product.sparsity), program_[product.a]) : Bytes();
  return mul_add(context_, (*this)[product.a], (*this)[product.b], (*this)[product.c],
                 product.saturating, product.path, kept);
}

Matrix Frame::run(const op::Arithmetic& arithmetic) {
  return apply(context_, arithmetic.operation, (*this)[arithmetic.x], (*this)[arithmetic.y]);
}

Matrix Frame::run(const op::Negate& negation) { return negate(context_, (*this)[negation.source]); }

Matrix Frame::run(const op::Scale& scaling) {
  return scale(context_, (*this)[scaling.source], value(scaling.factor));
}

Matrix Frame::run(const op::Convert& conversion) {
  return convert(context_, (*this)[conversion.source], program_[conversion.result],
                 conversion.saturating);
}

Matrix Frame::run(const op::Transpose& transposition) {
  return transpose(context_, (*this)[transposition.source], program_[transposition.result]);
}

Matrix Frame::run(const op::Reduce& reduction) {
  const Function& function = program_[reduction.function];
  Call call(context_, function);
  const auto combine = [&](const Element& x, const Element& y) {
    call.arguments[0] = x;
    call.arguments[1] = y;
    return call();
  };
  return reduce(context_, (*this)[reduction.source], program_[reduction.result], reduction.mask,
                {combine, algebra_of(function.body)});
}

Matrix Frame::map(MatrixId result, Call& call, const std::vector<MatrixId>& sources,
                  bool with_position) {
  std::vector<const Matrix*> operands;
  operands.reserve(sources.size());
  for (const MatrixId source : sources) operands.push_back(&(*this)[source]);
  return per_element(context_, program_[result], [&](std::uint32_t row, std::uint32_t column) {
    auto argument = call.arguments.begin();
    if (with_position) {
      *argument++ = {row};
      *argument++ = {column};
    }
    for (const Matrix* operand : operands) *argument++ = operand->at(row, column);
    return call();
  });
}

Matrix Frame::run(const op::PerElement& each) {
  Call call(context_, program_[each.function]);
  std::size_t next = call.arguments.size() - each.extras.size();
  for (const Expr& extra : each.extras) call.arguments[next++] = value(extra);
  return map(each.result, call, each.sources, true);
}

Matrix Frame::run(const op::PerComponent& each) {
  Call call(context_, program_[each.function]);
  return map(each.result, call, each.sources, each.coordinates);
}

void Frame::run(const op::SetLayout& set) {
  TensorLayout layout =
      set.source ? layouts_[set.source->index] : TensorLayout{program_[set.result]};
  const std::vector<std::uint32_t> values = indices(set.values);
  switch (set.field) {
    case op::LayoutField::block_size:
      layout.set_block_size(values);
      break;
    case op::LayoutField::dimension:
      layout.set_dimension(context_, values);
      break;
    case op::LayoutField::stride:
      layout.set_stride(context_, values);
      break;
    case op::LayoutField::slice:
      layout.slice(context_, values);
      break;
    case op::LayoutField::clamp_value:
      layout.clamp_value = values[0];
      break;
  }
  layouts_[set.result.index] = layout;
}

void Frame::run(const op::SetView& set) {
  TensorView changed = set.source ? views_[set.source->index] : TensorView{program_[set.result]};
  const std::vector<std::uint32_t> values = indices(set.values);
  switch (set.field) {
    case op::ViewField::dimension:
      changed.set_dimension(context_, values);
      break;
    case op::ViewField::stride:
      changed.set_stride(values);
      break;
    case op::ViewField::clip:
      changed.clip = {values[0], values[1], values[2], values[3]};
      break;
  }
  views_[set.result.index] = std::move(changed);
}

Matrix Frame::run(const op::LoadTensor& load) {
  const Pointer base = pointer(load.array, load.element);
  const TensorLayout& layout = layouts_[load.layout.index];
  // Only a view can clip, and so leave elements as they were.
  Matrix object = load.view ? (*this)[load.result] : Matrix(program_[load.result]);
  if (!load.decoder) return load_tensor(context_, std::move(object), base, layout, view(load.view));

  const Function& function = program_[*load.decoder];
  const std::uint32_t rank = layout.type.rank;
  Transfer transfer(context_, base.memory, Transfer::Robustness::never);
  Call call(context_, function);
  call.transfer = &transfer;
  const auto decode = [&](const DecodeArguments& at) {
    call.record = at.record;
    for (std::uint32_t axis = 0; axis < rank; ++axis) {
      call.arguments[axis] = {at.block[axis]};
      call.arguments[rank + axis] = {at.in_block[axis]};
    }
    return call();
  };
  const auto decode_vector = [&](DecodeArguments at, std::span<Element> group) {
    for (Element& element : group) {
      element = decode(at);
      ++at.in_block[rank - 1];
    }
  };
  Decoder decoder{function.record->size(), decode};
  if (load.vector_width) decoder.vector = {*load.vector_width, decoder.record_size, decode_vector};
  return load_tensor(context_, std::move(object), base, layout, view(load.view), &decoder);
}

void Frame::run(const op::StoreTensor& store) {
  store_tensor(context_, (*this)[store.source], pointer(store.array, store.element),
               layouts_[store.layout.index], view(store.view));
}

}  // namespace coopref
