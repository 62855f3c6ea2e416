// The typed API's operations on values. coopmat.h declares them, but cannot be included here,
// because its tensor types have the names of the model's.
#include "emulator/api/run.h"
#include "emulator/matrix/elementwise.h"
#include "emulator/matrix/multiply.h"
#include "emulator/matrix/reduce.h"

namespace coopref::core {
namespace {

/// The result of `operation(context, type)`, which makes a matrix of this kind.
template <class Operation>
Value make(const Kind& kind, Operation operation) {
  Run& run = Run::current();
  return value_of(kind, operation(run.context(), run.begin(kind)));
}

const LaneLayout& checked_lanes(Run& run, const Kind& kind, std::uint32_t invocation,
                                std::uint32_t index) {
  const MatrixType type = matrix_type(kind);
  const LaneLayout& lanes = run.lanes(type);
  if (invocation >= lanes.invocations) {
    throw InvalidInput(fmt::format("invocation {} is not among the {} that hold {}", invocation,
                                   lanes.invocations, type));
  }
  check_component(run.context(), type, lanes, index);
  return lanes;
}

}  // namespace

MatrixType matrix_type(const Kind& kind) {
  return {kind.component, kind.scope, kind.rows, kind.columns, kind.use};
}

Value value_of(const Kind& kind, Matrix matrix) {
  return {kind, std::make_shared<Value::State>(Value::State{std::move(matrix)})};
}

std::shared_ptr<const Matrix> whole(const Value& value) {
  if (!value.state) return std::make_shared<Matrix>(Matrix::undefined(matrix_type(value.kind)));
  if (value.state->fragments) return std::make_shared<Matrix>(value.state->fragments->joined());
  return {value.state, &value.state->matrix};
}

Value filled(const Kind& kind, Bits value) {
  return make(kind,
              [&](Context&, const MatrixType& type) { return Matrix::filled(type, {value}); });
}

Value apply(Arithmetic op, const Value& x, const Value& y) {
  constexpr std::array operators = {Operator::add, Operator::subtract, Operator::multiply,
                                    Operator::divide, Operator::remainder};
  return make(x.kind, [&](Context& context, const MatrixType&) {
    return coopref::apply(context, operators[static_cast<std::size_t>(op)], *whole(x), *whole(y));
  });
}

Value negate(const Value& x) {
  return make(x.kind,
              [&](Context& context, const MatrixType&) { return negate(context, *whole(x)); });
}

Value scale(const Value& x, Bits factor) {
  return make(x.kind, [&](Context& context, const MatrixType&) {
    return scale(context, *whole(x), {factor});
  });
}

Value convert(const Kind& to, const Value& x, bool saturating) {
  return make(to, [&](Context& context, const MatrixType& type) {
    Matrix source = *whole(x);
    source.type.use = type.use;
    return convert(context, source, type, saturating);
  });
}

Value bitcast(const Kind& to, const Value& x) {
  return make(to, [&](Context& context, const MatrixType& type) {
    return bitcast(context, *whole(x), type.component);
  });
}

Value transpose(const Kind& to, const Value& x) {
  return make(to, [&](Context& context, const MatrixType& type) {
    return transpose(context, *whole(x), type);
  });
}

Value reduce(const Kind& to, const Value& x, ReduceMask mask, const Combine& combine) {
  const Combiner combiner{[&](const Element& left, const Element& right) {
    if (left.tolerance.undefined || right.tolerance.undefined) return Element::undefined();
    return Element{combine(left.bits, right.bits)};
  }};
  return make(to, [&](Context& context, const MatrixType& type) {
    return reduce(context, *whole(x), type, mask, combiner);
  });
}

Value map(std::span<const Value> operands, const Map& function) {
  std::vector<std::shared_ptr<const Matrix>> matrices;
  for (const Value& operand : operands) matrices.push_back(whole(operand));
  std::vector<Bits> arguments(operands.size());
  const auto call = [&](std::uint32_t row, std::uint32_t column) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Element element = matrices[i]->at(row, column);
      if (element.tolerance.undefined) return Element::undefined();
      arguments[i] = element.bits;
    }
    return Element{function(row, column, arguments)};
  };
  return make(operands[0].kind, [&](Context& context, const MatrixType& type) {
    return per_element(context, type, call);
  });
}

Value mul_add(const Value& a, const Value& b, const Value& c, bool saturating,
              std::string_view path) {
  return make(c.kind, [&](Context& context, const MatrixType&) {
    return mul_add(context, *whole(a), *whole(b), *whole(c), saturating, path);
  });
}

std::string_view wmma_path(Type a) {
  // Integers sum alike on every path.
  const auto tells = [&](const Form& form) { return form.path == "wmma" && form.types.a == a; };
  const auto& forms = Run::current().context().profile().capabilities.forms;
  return is_float(a) && std::ranges::any_of(forms, tells) ? "wmma" : "";
}

std::uint32_t length(const Kind& kind) { return Run::current().lanes(matrix_type(kind)).length; }

Bits component(const Value& x, std::uint32_t invocation, std::uint32_t index) {
  Run& run = Run::current();
  const LaneLayout& lanes = checked_lanes(run, x.kind, invocation, index);
  const Element element = x.state && x.state->run.get() == &run
                              ? x.state->fragments->get(invocation, index)
                              : whole(x)->elements[lanes.element(invocation, index)];
  if (element.tolerance.undefined) {
    run.context().report(Rule::uninitialized,
                         fmt::format("invocation {} reads its undefined component {} of {}",
                                     invocation, index, matrix_type(x.kind)));
  }
  return element.bits;
}

void set_component(Value& x, std::uint32_t invocation, std::uint32_t index, Bits value) {
  Run& run = Run::current();
  checked_lanes(run, x.kind, invocation, index);
  if (!x.state || x.state->run.get() != &run) {
    x = value_of(x.kind, *whole(x));
    x.state->run = run.shared_from_this();
    x.state->fragments.emplace(run.context(), x.state->matrix);
  } else if (x.state.use_count() > 1) {
    x.state = std::make_shared<Value::State>(*x.state);
  }
  x.state->fragments->set(invocation, index, {value});
}

}  // namespace coopref::core
