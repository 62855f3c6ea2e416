// The operands that say where a matrix is loaded from or stored to.
#pragma once

#include "emulator/matrix/strided.h"
#include "emulator/matrix/tensor_address.h"
#include "emulator/spirv/memory_access.h"
#include "emulator/spirv/scalar_function.h"
#include "emulator/spirv/team.h"
#include "emulator/spirv/workgroup.h"

namespace coopref::spirv {

/// An instruction's first operand, with the memory operands from `operands` on.
class MatrixPointer {
 public:
  MatrixPointer(const Builder& builder, const Instruction& in, std::size_t operands);

  Bits address(const Team& team) const { return team.addressing(cell_, "the pointer"); }
  Pointer resolve(const Team& team, Direction direction) const;
  /// The index of the operand after the memory operands.
  std::size_t end() const { return operands_.end; }

 private:
  Cell cell_;
  std::uint32_t entry_size_;
  bool is_address_;
  MemoryOperands operands_;
};

struct StridedPlace {
  /// The layout is at operand `first`, and the stride after it.
  StridedPlace(const Builder& builder, const Instruction& in, std::size_t first);

  std::int64_t stride(const Team& team) const {
    return stride_type.signed_value(team.addressing(stride_cell, "the stride"));
  }

  MatrixPointer start;
  MemoryLayout layout;
  Cell stride_cell;
  Number stride_type;
};

/// What is stored after a branch on an undefined value is undefined.
template <class Store>
void store_with(const Team& team, const Value& matrix, Store store) {
  team.workgroup().count_steps(matrix.type->lanes.length);
  if (team.in_doubt()) return store(Matrix::undefined(matrix.type->matrix));
  store(team.matrix(matrix.cell));
}

}  // namespace coopref::spirv
