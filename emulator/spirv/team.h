// The subgroups of one scope instance, met at a collective operation.
#pragma once

#include "emulator/matrix/transfer.h"
#include "emulator/spirv/subgroup.h"

namespace coopref::spirv {

class Team {
 public:
  explicit Team(std::span<Subgroup> subgroups)
      : members(subgroups), context(subgroups.front().context) {}

  std::span<Subgroup> members;
  Context& context;

  Workgroup& workgroup() const { return members.front().workgroup(); }
  bool in_doubt() const;

  /// An operand that all invocations must agree on; `what` names it in messages.
  Element uniform(Cell cell, std::string_view what) const;
  /// The same for one that decides an address, and so must be defined.
  Bits addressing(Cell cell, std::string_view what) const;

  /// The whole matrix, joined from the invocations' components if they have changed any.
  const Matrix& matrix(Cell cell) const;
  void set(Cell cell, const DataType& type, Matrix&& matrix) const;
};

}  // namespace coopref::spirv
