// Steps that make a matrix from others. Each gathers its operands from the invocations.
#include <cmath>
#include <forward_list>

#include "emulator/matrix/elementwise.h"
#include "emulator/matrix/multiply.h"
#include "emulator/matrix/reduce.h"
#include "emulator/simt/callback.h"
#include "emulator/simt/execute.h"

namespace coopref::simt {
namespace {

bool is_finite(Type type, const Element& element) {
  return element.leeway.undefined || std::isfinite(to_double(type, element.bits));
}

bool is_finite(const Matrix& x, std::uint32_t row, std::uint32_t column) {
  return is_finite(x.type.component, x.at(row, column));
}

/// `was_finite(row, column)` tells of the values that an element was made from.
template <class WasFinite>
void watch(const Team& team, const Matrix& result, WasFinite was_finite) {
  for (std::uint32_t i = 0; i < result.type.size(); ++i) {
    const std::uint32_t row = i / result.type.columns, column = i % result.type.columns;
    if (is_finite(result, row, column) || !was_finite(row, column)) continue;
    return team.workgroup.note_non_finite(
        fmt::format("element ({}, {}) becomes {}", row, column,
                    describe(result.type.component, result.elements.bits(i))));
  }
}

Matrix filled(const Team& team, const MatrixType& type, Scalar operand, History& history) {
  const Datum value = team.uniform(operand, "the scalar");
  if (value.undefined != 0) history.add({value.origin});
  return Matrix::filled(type, as_element(value));
}

/// The usual case, by a vector kernel: every operand is defined, and every result has a value.
bool map_in_rows(const RowKernels& kernels, const ScalarFunction& function, const Elements& x,
                 const Elements& y, Elements& result) {
  const RowKernel kernel = function.to.width <= 32 ? kernels.for_function(function) : nullptr;
  if (!kernel || x.has_leeway() || y.has_leeway()) return false;
  constexpr std::uint32_t length = max_lanes;
  const RowOperation operation{
      2 * length, {0, length}, static_cast<Word>(function.to.mask()), function.from.width};
  std::array<Word, 3 * length> rows{};
  std::array<Word, length> active;
  for (std::size_t first = 0; first < x.size(); first += length) {
    const auto count = static_cast<std::uint32_t>(std::min<std::size_t>(x.size() - first, length));
    for (std::uint32_t i = 0; i < count; ++i) {
      rows[i] = static_cast<Word>(x.bits(first + i));
      rows[length + i] = static_cast<Word>(y.bits(first + i));
    }
    kernels.expand(first_lanes(count), active.data(), length);
    if (!kernel(operation, rows.data(), active.data(), length)) return false;
    for (std::uint32_t i = 0; i < count; ++i) result.set(first + i, {rows[2 * length + i]});
  }
  return true;
}

Matrix mapped(const Team& team, const ScalarFunction& function, const Matrix& x, const Matrix& y,
              Type component) {
  Context& context = team.context;
  MatrixType type = x.type;
  type.component = component;
  Matrix result(type);
  const RowKernels& kernels = team.members.front().registers.kernels();
  if (map_in_rows(kernels, function, x.elements, y.elements, result.elements)) return result;
  const bool may_be_undefined = x.elements.has_leeway() || y.elements.has_leeway();
  std::array<std::array<Bits, ScalarBatch::capacity>, 3> values;
  for (std::uint32_t first = 0; first < type.size(); first += ScalarBatch::capacity) {
    ScalarBatch batch{std::min(type.size() - first, ScalarBatch::capacity),
                      {values[0].data(), values[1].data()},
                      values[2].data()};
    for (std::uint32_t i = 0; i < batch.count; ++i) {
      values[0][i] = x.elements.bits(first + i);
      values[1][i] = y.elements.bits(first + i);
    }
    function(batch);
    for (std::uint32_t i = 0, at = first; i < batch.count; ++i, ++at) {
      bool undefined =
          may_be_undefined && (x.elements.leeway(at).undefined || y.elements.leeway(at).undefined);
      if (!undefined && has_lane(batch.without_value, i) && context.options().checks) {
        context.enforce(function.breach({values[0][i], values[1][i]}));
        undefined = true;
      }
      result.elements.set(at, {batch.out[i], {.undefined = undefined}});
    }
  }
  return result;
}

/// The same bits as integers of the other signedness.
Matrix recast(const Matrix& x, Type component) {
  MatrixType type = x.type;
  type.component = component;
  Matrix result(type);
  result.elements.bytes() = x.elements.bytes();
  for (std::size_t i = 0; x.elements.has_leeway() && i < type.size(); ++i) {
    result.elements.set_leeway(i, x.elements.leeway(i));
  }
  return result;
}

}  // namespace

void execute(Team& team, const FillMatrix& step) {
  History history;
  Matrix result = filled(team, step.result.kind->type, step.value, history);
  team.set(step.result, std::move(result), history);
}

void execute(Team& team, const MapMatrix& step) {
  const MatrixValue& first = team.matrix(step.first);
  const Matrix &x = *first.whole, *y = &x;
  History history = first.history;
  std::optional<Matrix> uniform;
  if (const auto* at = std::get_if<Register>(&step.second)) {
    const MatrixValue& second = team.matrix(*at);
    y = &*second.whole;
    history.add(second.history);
  } else if (const auto* scalar = std::get_if<Scalar>(&step.second)) {
    y = &uniform.emplace(filled(team, x.type, *scalar, history));
  }
  const MatrixType& to = step.result.kind->type;
  Matrix result = mapped(team, step.function, x, *y, to.component);
  if (step.watched) {
    watch(team, result, [&](std::uint32_t row, std::uint32_t column) {
      return is_finite(x, row, column) && is_finite(*y, row, column);
    });
  }
  if (step.transposes) {
    return team.set(step.result, transpose(team.context, result, to), {history.origin});
  }
  result.type = to;
  team.set(step.result, std::move(result), history);
}

void execute(Team& team, const MultiplyAdd& step) {
  std::forward_list<Matrix> spare;
  std::array<const Matrix*, 3> operands{};
  History history;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const MatrixValue& value = team.matrix(step.operands[i]);
    operands[i] = &*value.whole;
    if (operands[i]->type.component != step.components[i]) {
      operands[i] = &spare.emplace_front(recast(*value.whole, step.components[i]));
    }
    // Only the elements of C keep their places.
    history.add(i == 2 ? value.history : History{value.history.origin});
  }
  const Matrix &a = *operands[0], &b = *operands[1], &c = *operands[2];
  team.workgroup.count_steps(std::int64_t{a.type.size()} * b.type.columns / 256);
  Matrix d = mul_add(team.context, a, b, c, step.saturating);
  if (step.watched) {
    watch(team, d, [&](std::uint32_t row, std::uint32_t column) {
      for (std::uint32_t k = 0; k < a.type.columns; ++k) {
        if (!is_finite(a, row, k) || !is_finite(b, k, column)) return false;
      }
      return is_finite(c, row, column);
    });
  }
  const Type component = step.result.kind->type.component;
  if (d.type.component != component) d = recast(d, component);
  team.set(step.result, std::move(d), history);
}

void execute(Team& team, const ReduceMatrix& step) {
  const MatrixValue& source = team.matrix(step.source);
  const Function& function = *step.combiner;
  const std::uint32_t width = component_width(*step.result.kind);
  History history{source.history.origin};
  Subgroup& s = team.members.front();
  const Combiner combiner{[&](const Element& x, const Element& y) {
    s.registers.put({function.parameters[0].first, width}, 0, as_datum(x, history));
    s.registers.put({function.parameters[1].first, width}, 0, as_datum(y, history));
    s.call_back(function, lane_bit(0));
    return returned(s, {function.result.first, width}, 0, history);
  }};
  Matrix result = reduce(team.context, *source.whole, step.result.kind->type, step.mask, combiner);
  team.set(step.result, std::move(result), history);
}

void execute(Team& team, const PerElement& step) {
  const MatrixKind& kind = *step.result.kind;
  const Function& function = *step.function;
  const std::uint32_t width = component_width(kind);
  History history;
  // They are held here, since the function may assign the variables that they come from.
  std::vector<SharedMatrix> matrices(step.arguments.size());
  for (std::size_t i = 0; i < matrices.size(); ++i) {
    if (!step.arguments[i].is_matrix) continue;
    history.add({std::nullopt, team.matrix(step.arguments[i].value.first).history.tiles});
    matrices[i] = team.members.front().registers.matrix(step.arguments[i].value.first);
  }
  const auto pass = [&](Subgroup& s, Mask lanes, const LaneElements& elements) {
    Registers& registers = s.registers;
    for_lanes(lanes, [&](std::uint32_t lane) {
      registers.put({function.parameters[0].first, 32}, lane, {elements[lane] / kind.type.columns});
      registers.put({function.parameters[1].first, 32}, lane, {elements[lane] % kind.type.columns});
    });
    for (std::size_t i = 0; i < matrices.size(); ++i) {
      const Register parameter = function.parameters[2 + i].first;
      if (!matrices[i]) {
        registers.copy(parameter, step.arguments[i].value, false, s.selection());
        continue;
      }
      for_lanes(lanes, [&](std::uint32_t lane) {
        registers.put({parameter, width}, lane,
                      as_datum(matrices[i]->whole->elements[elements[lane]], matrices[i]->history));
      });
    }
  };
  Matrix result(kind.type);
  call_for_elements(team, kind, function, kind.type.size(), pass,
                    [&](const Subgroup& s, std::uint32_t lane, std::uint32_t element) {
                      result.elements.set(
                          element, returned(s, {function.result.first, width}, lane, history));
                    });
  team.set(step.result, std::move(result), history);
}

void execute(Subgroup& s, const Coordinate& step) {
  Registers& registers = s.registers;
  for_lanes(s.active(), [&](std::uint32_t lane) {
    const Datum index = registers.get(step.index, lane);
    const auto place =
        coordinate(step.kind->type, step.kind->lanes, registers.invocation(*step.kind, lane),
                   std::min<Bits>(index.bits, ~0U));
    for (std::uint32_t axis = 0; axis < 2; ++axis) {
      const Element& part = place[axis];
      registers.put({step.result + axis, 32}, lane,
                    index.undefined != 0    ? Datum::unknown(index.origin, part.bits)
                    : part.leeway.undefined ? s.undefined(part.bits)
                                            : Datum{part.bits});
    }
  });
}

}  // namespace coopref::simt
