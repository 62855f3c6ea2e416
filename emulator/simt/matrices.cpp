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
  return element.tolerance.undefined || std::isfinite(to_double(type, element.bits));
}

bool is_finite(const Matrix& x, std::uint32_t row, std::uint32_t column) {
  return is_finite(x.type.component, x.at(row, column));
}

/// `was_finite(row, column)` tells of the values that an element was made from.
template <class WasFinite>
void watch(const ScopeInstance& team, const Matrix& result, WasFinite was_finite) {
  for (std::uint32_t i = 0; i < result.type.size(); ++i) {
    const std::uint32_t row = i / result.type.columns, column = i % result.type.columns;
    if (is_finite(result, row, column) || !was_finite(row, column)) continue;
    return team.workgroup.note_non_finite(
        fmt::format("element ({}, {}) becomes {}", row, column,
                    describe(result.type.component, result.elements.bits(i))));
  }
}

Matrix filled(const ScopeInstance& team, const MatrixType& type, Scalar operand, History& history) {
  const LaneValue value = team.uniform(operand, "the scalar");
  if (value.undefined != 0) history.add({value.origin});
  return Matrix::filled(type, as_element(value));
}

/// A function with fewer operands has the first again in the other places.
using MapOperands = std::array<const Elements*, 3>;

bool has_tolerance(const MapOperands& operands) {
  return std::ranges::any_of(operands, &Elements::has_tolerance);
}

/// Copies values between packed elements and words, with a loop that the compiler can vectorise.
template <class From, class To>
void copy_row(const void* from, void* to, std::size_t count) {
  std::array<From, max_lanes> source{};
  std::array<To, max_lanes> target;
  std::memcpy(source.data(), from, count * sizeof(From));
  std::ranges::transform(source, target.begin(), [](From x) { return static_cast<To>(x); });
  std::memcpy(to, target.data(), count * sizeof(To));
}

void widen(const Elements& from, std::size_t first, std::size_t count, Word* row) {
  const std::uint32_t size = size_of(from.type());
  const std::uint8_t* bytes = &from.bytes()[first * size];
  if (size == 1) return copy_row<std::uint8_t, Word>(bytes, row, count);
  if (size == 2) return copy_row<std::uint16_t, Word>(bytes, row, count);
  std::memcpy(row, bytes, count * size);
}

void narrow(const Word* row, std::size_t first, std::size_t count, Elements& to) {
  const std::uint32_t size = size_of(to.type());
  std::uint8_t* bytes = &to.bytes()[first * size];
  if (size == 1) return copy_row<Word, std::uint8_t>(row, bytes, count);
  if (size == 2) return copy_row<Word, std::uint16_t>(row, bytes, count);
  std::memcpy(bytes, row, count * size);
}

/// The usual case, by a vector kernel: every operand is defined, and every result has a value.
bool map_in_rows(const RowKernels& kernels, const ScalarFunction& function,
                 const MapOperands& operands, Elements& result) {
  const bool fits = function.from.width <= 32 && function.to.width <= 32;
  const RowKernel kernel = fits ? kernels.for_function(function) : nullptr;
  if (!kernel || has_tolerance(operands)) return false;
  constexpr std::uint32_t length = max_lanes;
  const RowOperation operation{3 * length,
                               {0, length, 2 * length},
                               static_cast<Word>(function.to.mask()),
                               function.from.width};
  alignas(64) std::array<Word, 4 * length> rows{};
  alignas(64) std::array<Word, length> active;
  const std::size_t taken = arity(function.op);
  for (std::size_t first = 0; first < result.size(); first += length) {
    const std::size_t count = std::min<std::size_t>(result.size() - first, length);
    for (std::size_t k = 0; k < taken; ++k) widen(*operands[k], first, count, &rows[k * length]);
    kernels.expand(first_lanes(count), active.data(), length);
    if (!kernel(operation, rows.data(), active.data(), length)) return false;
    narrow(&rows[operation.result], first, count, result);
  }
  return true;
}

void map(const ScopeInstance& team, const ScalarFunction& function, const MapOperands& operands,
         Elements& result) {
  Context& context = team.context;
  if (map_in_rows(team.members.front().registers.kernels(), function, operands, result)) return;
  const bool may_be_undefined = has_tolerance(operands);
  std::array<std::array<Bits, ScalarBatch::capacity>, 4> values;
  const auto size = static_cast<std::uint32_t>(result.size());
  for (std::uint32_t first = 0; first < size; first += ScalarBatch::capacity) {
    ScalarBatch batch{std::min(size - first, ScalarBatch::capacity), {}, values.back().data()};
    for (std::size_t k = 0; k < operands.size(); ++k) {
      batch.in[k] = values[k].data();
      for (std::uint32_t i = 0; i < batch.count; ++i) values[k][i] = operands[k]->bits(first + i);
    }
    function(batch);
    for (std::uint32_t i = 0, at = first; i < batch.count; ++i, ++at) {
      bool undefined = may_be_undefined && std::ranges::any_of(operands, [&](const Elements* x) {
                         return x->tolerance(at).undefined;
                       });
      if (!undefined && has_lane(batch.without_value, i) && context.options().checks) {
        context.enforce(function.breach({values[0][i], values[1][i]}));
        undefined = true;
      }
      result.set(at, {batch.out[i], {.undefined = undefined}});
    }
  }
}

/// The same bits as integers of the other signedness.
Matrix recast(const Matrix& x, Type component) {
  MatrixType type = x.type;
  type.component = component;
  Matrix result(type);
  result.elements.bytes() = x.elements.bytes();
  for (std::size_t i = 0; x.elements.has_tolerance() && i < type.size(); ++i) {
    result.elements.set_tolerance(i, x.elements.tolerance(i));
  }
  return result;
}

/// Most combiners do no more than one operation on their two parameters, which needs no call.
const ScalarFunction* only_step(const Program& program, const Function& combiner) {
  const auto code = std::span(program.code).subspan(program.positions[combiner.entry]);
  const auto* step = std::get_if<Compute>(&code[0].step);
  if (!step || step->watched || arity(step->function.op) != 2 ||
      step->operands[0].range() != combiner.parameters[0] ||
      step->operands[1].range() != combiner.parameters[1])
    return nullptr;
  const auto* copy = std::get_if<Copy>(&code[1].step);
  if (!copy || copy->to != combiner.result.first ||
      copy->from != Scalar{step->result, step->function.to.width}.range())
    return nullptr;
  const Step& last = code[std::holds_alternative<JoinPaths>(code[2].step) ? 3 : 2].step;
  return std::holds_alternative<Return>(last) ? &step->function : nullptr;
}

}  // namespace

void execute(ScopeInstance& team, const FillMatrix& step) {
  History history;
  Matrix result = filled(team, step.result.kind->type, step.value, history);
  team.set(step.result, std::move(result), history);
}

void execute(ScopeInstance& team, const MapMatrix& step) {
  const MatrixValue& first = team.matrix(step.first);
  History history = first.history;
  const auto operand = [&](Register at) {
    const MatrixValue& value = team.matrix(at);
    history.add(value.history);
    return &*value.whole;
  };
  const Matrix *x = &*first.whole, *y = x, *z = step.third ? operand(*step.third) : x;
  std::optional<Matrix> uniform;
  if (const auto* at = std::get_if<Register>(&step.second)) {
    y = operand(*at);
  } else if (const auto* scalar = std::get_if<Scalar>(&step.second)) {
    y = &uniform.emplace(filled(team, x->type, *scalar, history));
  }
  const MatrixType& to = step.result.kind->type;
  MatrixType type = x->type;
  type.component = to.component;
  Matrix result(type);
  map(team, step.function, {&x->elements, &y->elements, &z->elements}, result.elements);
  if (step.watched) {
    watch(team, result, [&](std::uint32_t row, std::uint32_t column) {
      return is_finite(*x, row, column) && is_finite(*y, row, column) && is_finite(*z, row, column);
    });
  }
  if (step.transposes) {
    return team.set(step.result, transpose(team.context, result, to), {history.origin});
  }
  result.type = to;
  team.set(step.result, std::move(result), history);
}

void execute(ScopeInstance& team, const MultiplyAdd& step) {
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

void execute(ScopeInstance& team, const ReduceMatrix& step) {
  const MatrixValue& source = team.matrix(step.source);
  const Function& function = *step.combiner;
  const std::uint32_t width = component_width(*step.result.kind);
  History history{source.history.origin};
  Subgroup& s = team.members.front();
  const ScalarFunction* const only = only_step(s.program(), function);
  const Combiner combiner{[&](const Element& x, const Element& y) {
    if (only && !x.tolerance.undefined && !y.tolerance.undefined) {
      if (const auto bits = only->value({x.bits, y.bits})) return Element{*bits};
    }
    s.registers.put({function.parameters[0].first, width}, 0, as_datum(x, history));
    s.registers.put({function.parameters[1].first, width}, 0, as_datum(y, history));
    s.call_back(function, lane_bit(0));
    return returned(s, {function.result.first, width}, 0, history);
  }};
  Matrix result = reduce(team.context, *source.whole, step.result.kind->type, step.mask, combiner);
  team.set(step.result, std::move(result), history);
}

void execute(ScopeInstance& team, const PerElement& step) {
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
      const std::uint32_t row = elements[lane] / kind.type.columns,
                          column = elements[lane] % kind.type.columns;
      registers.put({function.parameters[0].first, 32}, lane, {row});
      registers.put({function.parameters[1].first, 32}, lane, {column});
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
    const LaneValue index = registers.get(step.index, lane);
    const auto place =
        coordinate(step.kind->type, step.kind->lanes, registers.invocation(*step.kind, lane),
                   std::min<Bits>(index.bits, ~0U));
    for (std::uint32_t axis = 0; axis < 2; ++axis) {
      const Element& part = place[axis];
      registers.put({step.result + axis, 32}, lane,
                    index.undefined != 0       ? LaneValue::unknown(index.origin, part.bits)
                    : part.tolerance.undefined ? s.undefined(part.bits)
                                               : LaneValue{part.bits});
    }
  });
}

}  // namespace coopref::simt
