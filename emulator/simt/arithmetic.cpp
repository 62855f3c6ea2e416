// Arithmetic where no vector kernel serves: rarer functions, undefined bits, and breaches.
#include <algorithm>
#include <cmath>

#include "emulator/simt/execute.h"

namespace coopref::simt {
namespace {

ScalarOperands operands_in(const Registers& registers, const Compute& step, std::uint32_t lane) {
  ScalarOperands values{};
  for (std::size_t k = 0; k < values.size(); ++k)
    values[k] = registers.bits(step.operands[k], lane);
  return values;
}

/// The result of a lane in which an operand has undefined bits, or the function has no value.
LaneValue with_marks(Subgroup& s, const Compute& step, std::uint32_t lane, Bits bits,
                     bool has_value) {
  const ScalarOperands values = operands_in(s.registers, step, lane);
  ScalarOperands undefined{};
  LaneValue result{bits};
  for (std::size_t k = values.size(); k-- > 0;) {
    const LaneValue operand = s.registers.get(step.operands[k], lane);
    undefined[k] = operand.undefined;
    // The value that a selection passes over is not where its result comes from.
    const bool passed_over = step.function.op == ScalarOp::select && k == (values[0] != 0 ? 2 : 1);
    if (operand.undefined != 0 && !passed_over) result.origin = operand.origin;
  }
  if (undefined != ScalarOperands{}) {
    result.undefined = has_value ? step.function.spread(values, undefined) : ~Bits{0};
    return result;
  }
  if (has_value) return result;
  s.act_as(lane);
  s.context.enforce(step.function.breach(values));
  return s.undefined(bits);
}

/// Notes a result that is infinite or NaN although its float operands are not.
void watch(Subgroup& s, const Compute& step, std::uint32_t lane, Bits bits) {
  const Type format = step.function.to.format;
  if (std::isfinite(to_double(format, bits))) return;
  std::vector<std::string> sources;
  for (std::size_t k = 0; k < step.operands.size(); ++k) {
    const std::optional<Type> type = (*step.watched)[k];
    if (!type) continue;
    const Bits operand = s.registers.bits(step.operands[k], lane);
    if (!std::isfinite(to_double(*type, operand))) return;
    sources.push_back(describe(*type, operand));
  }
  s.act_as(lane);
  s.workgroup.note_non_finite(
      fmt::format("gives {} from {}", describe(format, bits),
                  sources.empty() ? "an integer" : fmt::to_string(fmt::join(sources, ", "))));
}

Bits indexed(Subgroup& s, const Index& step, std::uint32_t lane, bool defined) {
  const Bits start = s.registers.bits({step.base, 64}, lane) + step.displacement;
  const std::int64_t at =
      ScalarType{.width = step.index.width}.signed_value(s.registers.bits(step.index, lane));
  if (step.length != 0 && static_cast<Bits>(at) >= step.length) {
    s.act_as(lane);
    if (defined && step.matrix) {
      check_component(s.context, step.matrix->type, step.matrix->lanes, std::min<Bits>(at, ~0U));
    }
    if (defined) {
      s.context.report(Rule::out_of_bounds,
                       fmt::format("takes element {} of only {}", at, step.length));
    }
    // If the run goes on, other variables must not be harmed.
    if (step.in_registers) return start;
  }
  // An index so large that it would lead into another memory only leads far out of this one.
  constexpr std::int64_t far = Address::bias / 256;
  std::int64_t distance = 0;
  if (__builtin_mul_overflow(at, step.stride, &distance)) distance = far;
  return start + (step.in_registers ? distance : std::clamp(distance, -far, far));
}

}  // namespace

void execute(Subgroup& s, const Compute& step) {
  Registers& registers = s.registers;
  const Scalar result{step.result, step.function.to.width};
  const Mask lanes = s.active();
  Mask marked = 0, alike = lanes;
  for (const Scalar& operand : step.operands) {
    marked |= registers.marked(operand.range()) & lanes;
    alike = registers.agreeing(operand.range(), alike);
  }
  // A value that all lanes share is computed once.
  if (marked == 0 && alike == lanes && !step.watched) {
    if (const auto bits = step.function.value(operands_in(registers, step, first_lane(lanes)))) {
      return registers.fill(result, {*bits}, s.selection());
    }
  }

  std::array<std::array<Bits, max_lanes>, 5> values;
  ScalarBatch batch{static_cast<std::uint32_t>(std::popcount(lanes)), {}, values.back().data()};
  for (std::size_t k = 0; k < step.operands.size() && step.operands[k].width != 0; ++k) {
    Bits* next = values[k].data();
    batch.in[k] = next;
    for_lanes(lanes, [&](std::uint32_t lane) { *next++ = registers.bits(step.operands[k], lane); });
  }
  step.function(batch);
  std::uint32_t i = 0;
  if (batch.without_value == 0 && !step.watched && (marked == 0 || !moves_bits(step.function.op))) {
    for_lanes(lanes, [&](std::uint32_t lane) { registers.set_bits(result, lane, batch.out[i++]); });
    return registers.spread(result, step.operands, s.selection());
  }
  for_lanes(lanes, [&](std::uint32_t lane) {
    const bool has_value = !has_lane(batch.without_value, i);
    LaneValue value{batch.out[i++]};
    if (!has_value || has_lane(marked, lane))
      value = with_marks(s, step, lane, value.bits, has_value);
    if (step.watched && value.undefined == 0) watch(s, step, lane, value.bits);
    registers.put(result, lane, value);
  });
}

void execute(Subgroup& s, const Index& step) {
  Registers& registers = s.registers;
  const Scalar result{step.result, 64}, base{step.base, 64};
  const Mask lanes = s.active();
  const Mask marked = registers.marked(base.range()) | registers.marked(step.index.range());
  if ((marked & lanes) == 0 &&
      registers.agreeing(step.index.range(), registers.agreeing(base.range(), lanes)) == lanes) {
    return registers.fill(result, {indexed(s, step, first_lane(lanes), true)}, s.selection());
  }
  for_lanes(lanes, [&](std::uint32_t lane) {
    const LaneValue start = registers.get(base, lane), index = registers.get(step.index, lane);
    const LaneValue& suspect = index.undefined != 0 ? index : start;
    const Bits address = indexed(s, step, lane, suspect.undefined == 0);
    registers.put(
        result, lane,
        suspect.undefined == 0 ? LaneValue{address} : LaneValue::unknown(suspect.origin, address));
  });
}

}  // namespace coopref::simt
