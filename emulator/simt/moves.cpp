// Moves between registers, also through pointers and into the components of matrices.
#include "emulator/simt/execute.h"

namespace coopref::simt {
namespace {

/// Visits the active lanes in groups that share a pointer to `count` registers.
template <class Whole, class Component>
void for_targets(Subgroup& s, Register pointer, std::uint32_t count, Whole whole,
                 Component component) {
  Registers& registers = s.registers;
  s.require_defined_pointer(pointer);
  for (Mask rest = s.active(), same = 0; rest != 0; rest &= ~same) {
    same = registers.agreeing({pointer, 2}, rest);
    s.act_as(first_lane(same));
    const Bits address = registers.bits({pointer, 64}, first_lane(same));
    const Register first = RegisterAddress::first(address);
    const auto index = RegisterAddress::component(address);
    if (first == 0 || std::uint64_t{first} + (index ? 1 : count) > registers.size()) {
      s.context.fail(Rule::out_of_bounds, "the pointer leads to no variable");
    }
    if (index) {
      const MatrixKind& kind = *registers.matrix(first)->kind;
      check_component(s.context, kind.type, kind.lanes, *index);
      const auto width = static_cast<std::uint32_t>(format_of(kind.type.component).width);
      for_lanes(same, [&](std::uint32_t lane) {
        component(first, *index, std::min(width, 32 * count), lane);
      });
    } else if (same == s.active()) {
      whole(first, s.selection());
    } else {
      whole(first, registers.select(same));
    }
  }
}

}  // namespace

void execute(Subgroup& s, const Copy& step) {
  s.registers.copy(step.to, step.from, step.has_matrices, s.selection());
}

void execute(Subgroup& s, const Undefine& step) {
  for (Register at = step.variable.first; at < step.variable.end(); ++at) {
    s.registers.fill({at, 32}, s.undefined(), s.selection());
  }
}

void execute(Subgroup& s, const ChooseMatrix& step) {
  Registers& registers = s.registers;
  const Mask chosen = registers.truth(step.condition) & s.active();
  registers.copy(step.result, {chosen != 0 ? step.yes : step.no, 1}, true, s.selection());
  if (chosen != 0 && chosen != s.active()) {
    registers.copy(step.result, {step.no, 1}, true, registers.select(s.active() & ~chosen));
  }
  for_lanes(registers.marked({step.condition, 1}) & s.active(), [&](std::uint32_t lane) {
    registers.make_undefined(step.result, lane_bit(lane),
                             registers.get({step.condition, 1}, lane).origin);
  });
}

void execute(Subgroup& s, const LoadRegisters& step) {
  Registers& registers = s.registers;
  for_targets(
      s, step.pointer, step.result.count,
      [&](Register first, const Selection& lanes) {
        registers.copy(step.result.first, {first, step.result.count}, step.has_matrices, lanes);
      },
      [&](Register at, std::uint32_t index, std::uint32_t width, std::uint32_t lane) {
        const MatrixValue& matrix = *registers.matrix(at);
        registers.put({step.result.first, width}, lane,
                      as_datum(registers.component(matrix, lane, index), matrix.history));
      });
}

void execute(Subgroup& s, const StoreRegisters& step) {
  Registers& registers = s.registers;
  for_targets(
      s, step.pointer, step.value.count,
      [&](Register first, const Selection& lanes) {
        registers.copy(first, step.value, step.has_matrices, lanes);
        s.undefined_branches.note_assigned({first, step.value.count}, lanes.lanes);
      },
      [&](Register at, std::uint32_t index, std::uint32_t width, std::uint32_t lane) {
        const LaneValue value = registers.get({step.value.first, width}, lane);
        registers.set_component(at, lane, index, s.undefined_branches.stored(lane, value));
        s.workgroup.note_change();
      });
}

}  // namespace coopref::simt
