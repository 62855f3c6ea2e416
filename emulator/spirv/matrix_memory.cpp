#include "emulator/spirv/matrix_memory.h"

#include "emulator/spirv/workgroup.h"

namespace coopref::spirv {

MatrixPointer::MatrixPointer(const Builder& builder, const Instruction& in, std::size_t operands)
    : cell_(builder.value(in[0]).cell),
      entry_size_(builder.value(in[0]).type->element->size),
      is_address_(robustness_of(builder.value(in[0])) == Transfer::Robustness::never),
      operands_(memory_operands(builder, in, operands)) {}

Pointer MatrixPointer::resolve(const Team& team, Direction direction) const {
  const Bits start = address(team);
  team.context.coherence.is_private = operands_.is_private;
  const Workgroup& workgroup = team.workgroup();
  return {
      direction == Direction::store ? workgroup.memory_to_write(start) : workgroup.memory(start),
      Address::offset(start), entry_size_, !is_address_};
}

StridedPlace::StridedPlace(const Builder& builder, const Instruction& in, std::size_t first)
    : start(builder, in, first + 2) {
  const std::uint32_t given = builder.literal(in[first]);
  if (given >= names(MemoryLayout{}).size()) builder.lacks(fmt::format("memory layout {}", given));
  if (in.operands.size() <= first + 1) builder.lacks("a missing stride");
  layout = static_cast<MemoryLayout>(given);
  stride_cell = builder.value(in[first + 1]).cell;
  stride_type = number_of(builder, *builder.value(in[first + 1]).type);
}

}  // namespace coopref::spirv
