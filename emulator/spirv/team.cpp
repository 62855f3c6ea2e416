#include "emulator/spirv/team.h"

#include <algorithm>

#include "emulator/spirv/workgroup.h"

namespace coopref::spirv {

bool Team::in_doubt() const {
  return std::ranges::any_of(members, [](const Subgroup& each) { return each.in_doubt() != 0; });
}

Element Team::uniform(Cell cell, std::string_view what) const {
  Element value{members.front().registers.bits(cell, 0)};
  for (const Subgroup& member : members) {
    if ((member.registers[cell].undefined & member.present()) != 0) value.leeway.undefined = true;
  }
  if (value.leeway.undefined) return value;
  for (const Subgroup& member : members) {
    const Registers& registers = member.registers;
    const Mask differing = registers.bits(cell, 0) != value.bits
                               ? member.present()
                               : member.present() & ~registers.agreeing(cell, member.present());
    if (differing == 0) continue;
    const std::uint32_t lane = first_lane(differing);
    context.report(
        Rule::non_uniform,
        fmt::format("{} must be the same in all invocations, but lane {} of subgroup {} "
                    "has {} where the first has {}",
                    what, lane, member.index(), workgroup().describe(registers.bits(cell, lane)),
                    workgroup().describe(value.bits)));
    break;
  }
  return value;
}

Bits Team::addressing(Cell cell, std::string_view what) const {
  const Element value = uniform(cell, what);
  if (value.leeway.undefined) {
    context.report(Rule::uninitialized, fmt::format("{} is undefined", what));
  }
  return value.bits;
}

const Matrix& Team::matrix(Cell cell) const {
  const SharedMatrix& first = members.front().registers[cell].matrix;
  const auto shares = [&](const Subgroup& each) { return each.registers[cell].matrix == first; };
  if (first->whole && std::ranges::all_of(members, shares)) return *first->whole;

  const DataType& type = *first->type;
  Fragments fragments(context, Matrix(type.matrix));
  for (const Subgroup& member : members) {
    const Registers& registers = member.registers;
    for (std::uint32_t lane = 0; lane < registers.lanes(); ++lane) {
      for (std::uint32_t i = 0; i < type.lanes.length; ++i) {
        fragments.set(registers.invocation(type, lane), i,
                      registers.component(*registers[cell].matrix, lane, i));
      }
    }
  }
  set(cell, type, fragments.joined());
  return *first->whole;
}

void Team::set(Cell cell, const DataType& type, Matrix&& matrix) const {
  // Each step on a matrix stands for those of a lane on its components.
  workgroup().count_steps(type.matrix.size() / members.front().registers.lanes());
  SharedMatrix shared = share(type, std::move(matrix));
  for (Subgroup& member : members.subspan(1)) member.registers.set_matrix(cell, shared);
  members.front().registers.set_matrix(cell, std::move(shared));
}

}  // namespace coopref::spirv
