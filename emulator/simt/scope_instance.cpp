#include "emulator/simt/scope_instance.h"

#include <algorithm>

#include "emulator/simt/workgroup.h"

namespace coopref::simt {

std::optional<Site> ScopeInstance::doubt() const {
  for (const Subgroup& member : members) {
    if (const Mask lanes = member.undefined_branches.lanes())
      return member.undefined_branches.origin(first_lane(lanes));
  }
  return std::nullopt;
}

LaneValue ScopeInstance::uniform(Scalar operand, std::string_view what) const {
  const Bits bits = members.front().registers.bits(operand, 0);
  for (const Subgroup& member : members) {
    if (const Mask lanes = member.registers.marked(operand.range()) & member.present()) {
      return LaneValue::unknown(member.registers.get(operand, first_lane(lanes)).origin, bits);
    }
  }
  for (const Subgroup& member : members) {
    if (!context.options().checks) break;
    const Registers& registers = member.registers;
    Mask differing = member.present();
    if (registers.bits(operand, 0) == bits)
      differing &= ~registers.agreeing(operand.range(), differing);
    if (differing == 0) continue;
    const std::uint32_t lane = first_lane(differing);
    context.report(
        Rule::non_uniform,
        fmt::format("{} must be the same in all invocations, but lane {} of subgroup {} "
                    "has {} where the first has {}",
                    what, lane, member.index(), workgroup.describe(registers.bits(operand, lane)),
                    workgroup.describe(bits)));
    break;
  }
  return {bits};
}

Bits ScopeInstance::addressing(Scalar operand, std::string_view what) const {
  const LaneValue value = uniform(operand, what);
  if (value.undefined != 0) {
    members.front().report_undefined(fmt::format("{} is undefined", what), value.origin);
  }
  return value.bits;
}

const MatrixValue& ScopeInstance::matrix(Register at) const {
  const SharedMatrix& first = members.front().registers.matrix(at);
  const auto shares = [&](const Subgroup& each) { return each.registers.matrix(at) == first; };
  if (first->whole && std::ranges::all_of(members, shares)) return *first;
  History history;
  for (const Subgroup& member : members) history.add(member.registers.matrix(at)->history);
  set({at, first->kind}, joined(at), history);
  return *first;
}

Matrix ScopeInstance::joined(Register at) const {
  const MatrixKind& kind = *members.front().registers.matrix(at)->kind;
  const auto for_components = [&](auto visit) {
    for (const Subgroup& member : members) {
      const Registers& registers = member.registers;
      const MatrixValue& own = *registers.matrix(at);
      for (std::uint32_t lane = 0; lane < registers.lanes(); ++lane) {
        for (std::uint32_t i = 0; i < kind.lanes.length; ++i) {
          visit(registers.invocation(kind, lane), i, registers.component(own, lane, i));
        }
      }
    }
  };
  Matrix matrix(kind.type);
  if (kind.lanes.has_copies(kind.type)) {
    Fragments fragments(context, matrix);
    for_components(
        [&](auto invocation, auto i, const Element& x) { fragments.set(invocation, i, x); });
    return fragments.joined();
  }
  for_components([&](auto invocation, auto i, const Element& x) {
    matrix.elements.set(kind.lanes.element(invocation, i), x);
  });
  return matrix;
}

void ScopeInstance::set(const MatrixRegister& to, Matrix&& matrix, const History& history) const {
  // Each step on a matrix stands for those of a lane on its components.
  workgroup.count_steps(to.kind->lanes.length);
  workgroup.note_change();
  SharedMatrix shared = new MatrixValue(*to.kind, std::move(matrix), history);
  std::optional<Site>& origin = shared->history.origin;
  if (!shared->whole->elements.has_tolerance()) {
    origin.reset();
  } else if (!origin) {
    origin = context.site;
  }
  for (Subgroup& member : members.subspan(1)) member.registers.set_matrix(to.at, shared);
  members.front().registers.set_matrix(to.at, std::move(shared));
}

}  // namespace coopref::simt
