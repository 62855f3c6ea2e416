// Products of cooperative vectors, and their accumulation in memory.
#include "emulator/simt/execute.h"

namespace coopref::simt {
namespace {

constexpr std::uint32_t elements_in_a_step = 16;

Pointer pointer_of(const Subgroup& s, const MemoryOperand& at, std::uint32_t lane) {
  const auto [memory, offset] = s.workgroup.locate(s.registers.bits({at.pointer, 64}, lane), false);
  return {*memory, offset, 1, at.robust};
}

/// For lanes that have one matrix and one bias. The first of them reads those.
void multiply_for(Subgroup& s, const MultiplyVector& step, Mask lanes) {
  const VectorProduct& product = step.product;
  const VectorType input = product.input(), result = product.result();
  const auto component = [](Register first, const VectorType& type, std::uint32_t i) {
    return Scalar{first + i, static_cast<std::uint32_t>(format_of(type.component).width)};
  };
  Context& context = s.context;
  context.origin_read.reset();
  Elements inputs(input.component, std::size_t{input.length} * std::popcount(lanes));
  std::size_t next = 0;
  for_lanes(lanes, [&](std::uint32_t lane) {
    for (std::uint32_t i = 0; i < input.length; ++i) {
      const LaneValue value = s.registers.get(component(step.input, input, i), lane);
      if (value.undefined != 0) context.origin_read = value.origin;
      inputs.set(next++, as_element(value));
    }
  });

  const std::uint32_t first = first_lane(lanes);
  s.act_as(first);
  const Pointer matrix = pointer_of(s, step.at, first);
  const auto bias = step.bias ? std::optional(pointer_of(s, *step.bias, first)) : std::nullopt;
  const std::uint64_t stride = s.registers.bits(step.stride, first);
  context.coherence = step.at.coherence;
  context.tile = 0;
  const Elements results = multiply_vectors(context, product, inputs, matrix, stride, bias);
  if (matrix.memory.writable()) {
    Lines lines =
        VectorPlaces(context.profile().capabilities.vectors, product.matrix(stride)).lines();
    lines.offset = matrix.offset;
    s.workgroup.note_constant(matrix.memory, lines);
  }
  if (bias && bias->memory.writable())
    s.workgroup.note_constant(bias->memory,
                              {bias->offset, product.m * size_of(product.types.bias)});

  next = 0;
  for_lanes(lanes, [&](std::uint32_t lane) {
    for (std::uint32_t i = 0; i < result.length; ++i) {
      s.registers.put(component(step.result, result, i), lane,
                      as_datum(results[next++], {context.origin_read}));
    }
  });
  s.workgroup.count_steps(std::int64_t{product.m} * product.k / elements_in_a_step);
}

/// What a lane adds to one element.
LaneValue term_of(const Subgroup& s, const AccumulateVector& step, std::uint32_t lane,
                  std::uint32_t row, std::uint32_t column) {
  const auto width = static_cast<std::uint32_t>(format_of(step.component).width);
  const LaneValue x = s.registers.get({step.first + row, width}, lane);
  if (!step.second) return x;
  const LaneValue y = s.registers.get({*step.second + column, width}, lane);
  const Bits bits = from_double(
      step.target.component, to_double(step.component, x.bits) * to_double(step.component, y.bits));
  if (x.undefined == 0 && y.undefined == 0) return {bits};
  return LaneValue::unknown(x.undefined != 0 ? x.origin : y.origin, bits);
}

}  // namespace

void execute(Subgroup& s, const OffsetPointer& step) {
  s.require_defined_pointer(step.pointer);
  for_lanes(s.active(), [&](std::uint32_t lane) {
    s.act_as(lane);
    const Bits address = s.registers.bits({step.pointer, 64}, lane);
    const LaneValue offset = s.registers.get(step.offset, lane);
    if (offset.undefined != 0)
      s.report_undefined("an undefined value decides the address", offset.origin);
    const auto [memory, start] = s.workgroup.locate(address, false);
    require_aligned(s.context, step.access, *memory, start, offset.bits);
    s.registers.put({step.result, 64}, lane, {address + offset.bits});
  });
}

void execute(Subgroup& s, const MultiplyVector& step) {
  const Registers& registers = s.registers;
  if (const Mask lanes = registers.marked(step.stride.range()) & s.active()) {
    s.act_as(first_lane(lanes));
    s.report_undefined("an undefined value decides the stride",
                       registers.get(step.stride, first_lane(lanes)).origin);
  }
  for (Mask rest = s.active(); rest != 0;) {
    Mask lanes = registers.agreeing({step.at.pointer, 2}, rest);
    lanes = registers.agreeing(step.stride.range(), lanes);
    if (step.bias) lanes = registers.agreeing({step.bias->pointer, 2}, lanes);
    multiply_for(s, step, lanes);
    rest &= ~lanes;
  }
}

void execute(Subgroup& s, const AccumulateVector& step) {
  const VectorMatrix& target = step.target;
  const VectorPlaces places(s.context.profile().capabilities.vectors, target);
  const Scalar pointer{step.atomic.at.pointer, 64},
      operand{step.atomic.operand, step.atomic.update.to.width};
  for (std::uint32_t row = 0; row < target.rows; ++row) {
    for (std::uint32_t column = 0; column < target.columns; ++column) {
      for_lanes(s.active(), [&](std::uint32_t lane) {
        s.registers.put(pointer, lane,
                        {s.registers.bits({step.start, 64}, lane) + places.offset(row, column)});
        s.registers.put(operand, lane, term_of(s, step, lane, row, column));
      });
      execute(s, step.atomic);
    }
    s.workgroup.count_steps(target.columns);
  }
}

}  // namespace coopref::simt
