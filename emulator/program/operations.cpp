// Each collective statement: a `check` that it is well formed, and a `run` that hands it to the
// matrix model. A `run` either gives the value of its result, or has an effect.
#include <algorithm>

#include "emulator/matrix/elementwise.h"
#include "emulator/matrix/multiply.h"
#include "emulator/matrix/reduce.h"
#include "emulator/matrix/tensor_access.h"
#include "emulator/matrix/typing.h"
#include "emulator/numeric/sparse.h"
#include "emulator/program/checker.h"
#include "emulator/program/frame.h"
#include "emulator/program/sparsity.h"

namespace coopref {
namespace {

void check_call(const Checker& c, FunctionId id, const std::vector<Type>& arguments, Type result,
                bool decoder = false) {
  const Function& function = c.program[id];
  c.require(function.parameters == arguments && function.body.type == result,
            "{} must take ({}) and give {}", id, fmt::join(arguments, ", "), result);
  c.require(function.record.has_value() == decoder, "{} must have {} record", id,
            decoder ? "a" : "no");
}

/// The parameters that stand for one element of each source.
std::vector<Type> check_sources(const Checker& c, MatrixId result,
                                const std::vector<MatrixId>& sources) {
  c.require(!sources.empty(), "it needs a source");
  for (const MatrixId source : sources)
    c.require(check_same_type(c.program[source], c.program[result]));
  std::vector<Type> parameters(sources.size(), c.program[result].component);
  return parameters;
}

// Strided access

template <class Access>
void check_strided(const Checker& c, const Access& access) {
  c.require_type(access.element, Type::u32, "the element");
  c.require(access.stride.type == Type::u32 || access.stride.type == Type::s32,
            "the stride must be u32 or s32, not {}", access.stride.type);
}

std::int64_t stride(Frame& f, const Expr& expr) { return to_integer(expr.type, f.index(expr)); }

void check(const Checker& c, const op::Load& load) { check_strided(c, load); }

Matrix run(Frame& f, const op::Load& load) {
  return coopref::load(f.context(), f.program()[load.result], f.pointer(load.array, load.element),
                       stride(f, load.stride), load.layout);
}

void check(const Checker& c, const op::Store& store) { check_strided(c, store); }

void run(Frame& f, const op::Store& store) {
  coopref::store(f.context(), f[store.source], f.pointer(store.array, store.element),
                 stride(f, store.stride), store.layout);
}

// Operations on values

void check(const Checker& c, const op::Fill& fill) {
  c.require_type(fill.value, c.program[fill.result].component, "the value");
}

Matrix run(Frame& f, const op::Fill& fill) {
  return Matrix::filled(f.program()[fill.result], f.value(fill.value));
}

void check(const Checker& c, const op::MulAdd& product) {
  c.require(check_mul_add(c.program[product.a], c.program[product.b], c.program[product.c],
                          product.saturating));
  c.require(check_same_type(c.program[product.result], c.program[product.c]));
  const auto is_plain = [](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || letter == '-';
  };
  c.require(std::ranges::all_of(product.path, is_plain), "{:?} is no name of a path", product.path);
  if (!product.sparsity) return;
  c.require_type(*product.sparsity, Type::u32, "the sparsity");
  const MatrixType& a = c.program[product.a];
  c.require(a.columns % group_length(a.component) == 0,
            "a sparse A of {} needs a multiple of {} columns", a.component,
            group_length(a.component));
}

Matrix run(Frame& f, const op::MulAdd& product) {
  const Bytes kept =
      product.sparsity ? kept_by(f.index(*product.sparsity), f.program()[product.a]) : Bytes();
  return mul_add(f.context(), f[product.a], f[product.b], f[product.c], product.saturating,
                 product.path, kept);
}

void check(const Checker& c, const op::Arithmetic& arithmetic) {
  c.require(arithmetic.operation <= Operator::divide, "matrices have no {}", arithmetic.operation);
  check_sources(c, arithmetic.result, {arithmetic.x, arithmetic.y});
  c.require(check_arithmetic(c.program[arithmetic.result].component));
}

Matrix run(Frame& f, const op::Arithmetic& arithmetic) {
  return apply(f.context(), arithmetic.operation, f[arithmetic.x], f[arithmetic.y]);
}

void check(const Checker& c, const op::Negate& negation) {
  check_sources(c, negation.result, {negation.source});
  c.require(check_arithmetic(c.program[negation.result].component));
}

Matrix run(Frame& f, const op::Negate& negation) { return negate(f.context(), f[negation.source]); }

void check(const Checker& c, const op::Scale& scaling) {
  check(c, op::Negate{scaling.result, scaling.source});
  c.require_type(scaling.factor, c.program[scaling.result].component, "the factor");
}

Matrix run(Frame& f, const op::Scale& scaling) {
  return scale(f.context(), f[scaling.source], f.value(scaling.factor));
}

void check(const Checker& c, const op::Convert& conversion) {
  const MatrixType &from = c.program[conversion.source], &to = c.program[conversion.result];
  c.require(check_conversion(from, to));
  if (from.use != to.use && to.use == Use::accumulator)
    c.require_maintenance1("a conversion to an accumulator");
  c.require(!conversion.saturating || (is_float(to.component) && size_of(to.component) == 1 &&
                                       from.component != to.component),
            "only a conversion to an 8-bit float can saturate");
}

Matrix run(Frame& f, const op::Convert& conversion) {
  return convert(f.context(), f[conversion.source], f.program()[conversion.result],
                 conversion.saturating);
}

void check(const Checker& c, const op::Transpose& transposition) {
  const MatrixType &from = c.program[transposition.source], &to = c.program[transposition.result];
  c.require(check_transpose(from, to));
  if (to.use != Use::b || to.component != from.component)
    c.require_maintenance1("a transposition to an A matrix or to another component");
}

Matrix run(Frame& f, const op::Transpose& transposition) {
  return transpose(f.context(), f[transposition.source], f.program()[transposition.result]);
}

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

void check(const Checker& c, const op::Reduce& reduction) {
  const MatrixType& type = c.program[reduction.result];
  c.require(check_reduce(c.program[reduction.source], type, reduction.mask));
  check_call(c, reduction.function, {type.component, type.component}, type.component);
}

Matrix run(Frame& f, const op::Reduce& reduction) {
  const Function& function = f.program()[reduction.function];
  Call call(f.context(), function);
  const auto combine = [&](const Element& x, const Element& y) {
    call.arguments[0] = x;
    call.arguments[1] = y;
    return call();
  };
  return reduce(f.context(), f[reduction.source], f.program()[reduction.result], reduction.mask,
                {combine, algebra_of(function.body)});
}

Matrix map(Frame& f, MatrixId result, Call& call, const std::vector<MatrixId>& sources,
           bool with_position) {
  std::vector<const Matrix*> operands;
  operands.reserve(sources.size());
  for (const MatrixId source : sources) operands.push_back(&f[source]);
  return per_element(f.context(), f.program()[result],
                     [&](std::uint32_t row, std::uint32_t column) {
                       auto argument = call.arguments.begin();
                       if (with_position) {
                         *argument++ = {row};
                         *argument++ = {column};
                       }
                       for (const Matrix* operand : operands)
                         *argument++ = operand->at(row, column);
                       return call();
                     });
}

void check(const Checker& c, const op::PerElement& map) {
  std::vector<Type> arguments = {Type::u32, Type::u32};
  for (const Type type : check_sources(c, map.result, map.sources)) arguments.push_back(type);
  for (const Expr& extra : map.extras) arguments.push_back(extra.type);
  check_call(c, map.function, arguments, c.program[map.result].component);
}

Matrix run(Frame& f, const op::PerElement& each) {
  Call call(f.context(), f.program()[each.function]);
  std::size_t next = call.arguments.size() - each.extras.size();
  for (const Expr& extra : each.extras) call.arguments[next++] = f.value(extra);
  return map(f, each.result, call, each.sources, true);
}

void check(const Checker& c, const op::PerComponent& map) {
  std::vector<Type> arguments = check_sources(c, map.result, map.sources);
  if (map.coordinates) {
    c.require_maintenance1("asking for coordinates");
    arguments.insert(arguments.begin(), 2, Type::u32);
  }
  check_call(c, map.function, arguments, c.program[map.result].component);
}

Matrix run(Frame& f, const op::PerComponent& each) {
  Call call(f.context(), f.program()[each.function]);
  return map(f, each.result, call, each.sources, each.coordinates);
}

// Tensor access

template <class Setter>
void check_setter(const Checker& c, const Setter& set, std::size_t count) {
  c.require(!set.source || c.program[*set.source] == c.program[set.result],
            "the source and the result differ in type");
  c.require(set.values.size() == count, "{} takes {} values here, not {}", set.field, count,
            set.values.size());
  for (const Expr& value : set.values) c.require_type(value, Type::u32, "each value");
}

std::vector<std::uint32_t> indices(Frame& f, const std::vector<Expr>& exprs) {
  std::vector<std::uint32_t> values;
  values.reserve(exprs.size());
  for (const Expr& expr : exprs) values.push_back(f.index(expr));
  return values;
}

void check(const Checker& c, const op::SetLayout& set) {
  const std::uint32_t rank = c.program[set.result].rank;
  check_setter(c, set,
               set.field == op::LayoutField::clamp_value ? 1
               : set.field == op::LayoutField::slice     ? 2 * rank
                                                         : rank);
}

void run(Frame& f, const op::SetLayout& set) {
  TensorLayout layout = set.source ? f[*set.source] : TensorLayout{f.program()[set.result]};
  const std::vector<std::uint32_t> values = indices(f, set.values);
  switch (set.field) {
    case op::LayoutField::block_size:
      layout.set_block_size(values);
      break;
    case op::LayoutField::dimension:
      layout.set_dimension(f.context(), values);
      break;
    case op::LayoutField::stride:
      layout.set_stride(f.context(), values);
      break;
    case op::LayoutField::slice:
      layout.slice(f.context(), values);
      break;
    case op::LayoutField::clamp_value:
      layout.clamp_value = values[0];
      break;
  }
  f[set.result] = layout;
}

void check(const Checker& c, const op::SetView& set) {
  check_setter(c, set, set.field == op::ViewField::clip ? 4 : c.program[set.result].rank());
}

void run(Frame& f, const op::SetView& set) {
  TensorView changed = set.source ? *f.view(set.source) : TensorView{f.program()[set.result]};
  const std::vector<std::uint32_t> values = indices(f, set.values);
  switch (set.field) {
    case op::ViewField::dimension:
      changed.set_dimension(f.context(), values);
      break;
    case op::ViewField::stride:
      changed.set_stride(values);
      break;
    case op::ViewField::clip:
      changed.clip = {values[0], values[1], values[2], values[3]};
      break;
  }
  *f.view(set.result) = std::move(changed);
}

void check(const Checker& c, const op::LoadTensor& load) {
  c.require_type(load.element, Type::u32, "the element");
  c.require(load.decoder || !load.vector_width, "a vector width needs a decoder");
  if (!load.decoder) return;
  check_call(c, *load.decoder, std::vector(2 * c.program[load.layout].rank, Type::u32),
             c.program[load.result].component, true);
}

Matrix run(Frame& f, const op::LoadTensor& load) {
  const Pointer base = f.pointer(load.array, load.element);
  const TensorLayout& layout = f[load.layout];
  // Only a view can clip, and so leave elements as they were.
  Matrix object = load.view ? f[load.result] : Matrix(f.program()[load.result]);
  if (!load.decoder)
    return load_tensor(f.context(), std::move(object), base, layout, f.view(load.view));

  const Function& function = f.program()[*load.decoder];
  const std::uint32_t rank = layout.type.rank;
  Transfer transfer(f.context(), base.memory, Transfer::Robustness::never);
  Call call(f.context(), function);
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
  return load_tensor(f.context(), std::move(object), base, layout, f.view(load.view), &decoder);
}

void check(const Checker& c, const op::StoreTensor& store) {
  c.require_type(store.element, Type::u32, "the element");
}

void run(Frame& f, const op::StoreTensor& store) {
  store_tensor(f.context(), f[store.source], f.pointer(store.array, store.element), f[store.layout],
               f.view(store.view));
}

/// These involve several subgroups or single invocations, and never come to a Frame.
template <class Op>
constexpr bool is_the_interpreters =
    op::OnVectors<Op> ||
    std::is_constructible_v<std::variant<op::Barrier, op::Loop, op::Branch, op::Invocations,
                                         op::SetComponent, op::SetEntry>,
                            std::in_place_type_t<Op>>;

}  // namespace

void Checker::check_collective(const Statement& statement) const {
  std::visit(
      [&](const auto& operation) {
        if constexpr (!is_the_interpreters<std::decay_t<decltype(operation)>>)
          check(*this, operation);
      },
      statement);
}

void Frame::perform(const Statement& statement) {
  std::visit(
      [&](const auto& operation) {
        if constexpr (requires { slot(operation.result) = run(*this, operation); }) {
          slot(operation.result) = run(*this, operation);
        } else if constexpr (!is_the_interpreters<std::decay_t<decltype(operation)>>) {
          run(*this, operation);
        }
      },
      statement);
}

}  // namespace coopref
