#include "emulator/spirv/scalar_function.h"

#include <algorithm>
#include <cmath>

#include "emulator/matrix/exactness.h"
#include "emulator/matrix/scalar.h"
#include "emulator/spirv/workgroup.h"

namespace coopref::spirv {
namespace {

double flushed(Type format, double value) {
  return is_subnormal(format, value) ? std::copysign(0.0, value) : value;
}

template <std::size_t N>
Step step_of(const ScalarFunction& function, Cell result, const std::vector<Cell>& cells) {
  std::array<Cell, N> operands;
  std::copy_n(cells.begin(), N, operands.begin());
  return [function, result, operands](Subgroup& s) {
    Registers& registers = s.registers;
    Mask undefined = 0;
    bool varies = false;
    for (const Cell cell : operands) {
      undefined |= registers[cell].undefined;
      varies |= registers[cell].varies;
    }
    const Mask live = s.active() & ~undefined;
    if (!varies) {
      Bits value = 0;
      Batch batch{function, s, 1, live != 0, &value};
      for (std::size_t k = 0; k < N; ++k) batch.in[k] = &registers[operands[k]].value;
      s.act_as(first_lane(live));
      function.kernel(batch);
      return registers.set(result, value, batch.undefined ? ~Mask{0} : undefined, s.idle());
    }
    std::array<LaneValues, N + 1> spare;
    Batch batch{function, s, registers.lanes(), live, spare[N].data()};
    for (std::size_t k = 0; k < N; ++k) batch.in[k] = registers.values(operands[k], spare[k]);
    function.kernel(batch);
    registers.set_each(result, batch.out, undefined | batch.undefined, s.idle());
  };
}

/// Looks for a lane whose result is infinite or NaN although its float operands are not.
Step non_finite_watch(const std::vector<std::pair<Cell, Type>>& operands, Cell result,
                      Type format) {
  return [=](Subgroup& s) {
    for_lanes(s.active() & ~s.registers[result].undefined, [&](std::uint32_t lane) {
      const Bits bits = s.registers.bits(result, lane);
      if (std::isfinite(to_double(format, bits))) return;
      std::vector<std::string> values;
      for (const auto& [cell, type] : operands) {
        if (!std::isfinite(to_double(type, s.registers.bits(cell, lane)))) return;
        values.push_back(describe(type, s.registers.bits(cell, lane)));
      }
      s.act_as(lane);
      s.workgroup().note_non_finite(
          fmt::format("gives {} from {}", describe(format, bits),
                      values.empty() ? "an integer" : fmt::to_string(fmt::join(values, ", "))));
    });
  };
}

}  // namespace

void Number::decode(const Bits* bits, double* values, std::uint32_t count) const {
  if (format == Type::f32) {
    for (std::uint32_t i = 0; i < count; ++i) {
      values[i] = std::bit_cast<float>(static_cast<std::uint32_t>(bits[i]));
    }
  } else {
    for (std::uint32_t i = 0; i < count; ++i) values[i] = to_double(format, bits[i]);
  }
  for (std::uint32_t i = 0; flush && i < count; ++i) values[i] = flushed(format, values[i]);
}

void Number::encode(const double* values, Bits* bits, std::uint32_t count) const {
  if (format == Type::f32 && rounding == Rounding::nearest_even) {
    static const Bits nan = default_nan(Type::f32);
    for (std::uint32_t i = 0; i < count; ++i) {
      bits[i] =
          std::isnan(values[i]) ? nan : std::bit_cast<std::uint32_t>(static_cast<float>(values[i]));
    }
  } else {
    const double limit = saturate ? highest_value(format) : INFINITY;
    for (std::uint32_t i = 0; i < count; ++i) {
      bits[i] = from_double(format, std::clamp(values[i], -limit, limit), rounding);
    }
  }
  for (std::uint32_t i = 0; flush && i < count; ++i) {
    if (is_subnormal(format, to_double(format, bits[i]))) bits[i] &= format_of(format).sign_bit();
  }
}

Number number_of(const Builder& builder, const DataType& type) {
  const DataType& scalar = type.scalar();
  Number number{scalar.format, scalar.width};
  // The execution modes do not apply to bf16 or the 8-bit floats.
  if (!scalar.is(DataType::Kind::floating) || !has_arithmetic(scalar.format)) return number;
  const auto found = builder.float_modes.find(scalar.width);
  const FloatMode mode = found == builder.float_modes.end() ? FloatMode{} : found->second;
  number.flush = mode.flush.value_or(
      std::ranges::count(builder.profile.arithmetic.flushed, scalar.format) > 0);
  number.rounding = mode.rounding;
  return number;
}

Element ScalarFunction::operator()(Subgroup& subgroup, const Element& x, const Element& y) const {
  const bool defined = !x.leeway.undefined && !y.leeway.undefined;
  Bits bits = 0;
  Batch batch{*this, subgroup, 1, defined, &bits, {&x.bits, &y.bits}};
  kernel(batch);
  return {bits, {.undefined = !defined || batch.undefined != 0}};
}

Value compute(Builder& builder, const ScalarFunction& function, const DataType& result,
              const std::vector<Value>& operands) {
  constexpr std::array steps = {step_of<1>, step_of<2>, step_of<3>, step_of<4>};
  const auto is_floating = [](const DataType& type) {
    return type.scalar().is(DataType::Kind::floating);
  };
  const Value value = builder.temporary(result);
  for (std::uint32_t i = 0; i < result.cells; ++i) {
    std::vector<Cell> cells;
    std::vector<std::pair<Cell, Type>> floats;
    for (const Value& operand : operands) {
      cells.push_back(operand.cell + (operand.type->cells == 1 ? 0 : i));
      if (is_floating(*operand.type))
        floats.emplace_back(cells.back(), operand.type->scalar().format);
    }
    builder.emit(steps.at(cells.size() - 1)(function, value.cell + i, cells));
    if (builder.dispatch.find_non_finite && is_floating(result) && !builder.folding()) {
      builder.emit(non_finite_watch(floats, value.cell + i, function.to.format));
    }
  }
  return value;
}

Value compute(Builder& builder, Kernel kernel, const DataType& result,
              const std::vector<Value>& operands) {
  return compute(builder,
                 {kernel, number_of(builder, *operands.front().type), number_of(builder, result)},
                 result, operands);
}

std::vector<Value> operands_of(const Builder& builder, const Instruction& in, std::size_t first) {
  std::vector<Value> values;
  for (const Id id : in.operands.subspan(first)) values.push_back(builder.value(id));
  return values;
}

}  // namespace coopref::spirv
