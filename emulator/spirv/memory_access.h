// Pointers, and the loads and stores of single invocations.
#pragma once

#include "emulator/matrix/transfer.h"
#include "emulator/spirv/builder.h"

namespace coopref::spirv {

/// What an instruction's memory operands say.
struct MemoryOperands {
  std::uint32_t alignment = 1;
  bool is_private = false;
  std::size_t end = 0;  // the index of the operand after them
};
/// They start at operand `first`, if the instruction has that many.
MemoryOperands memory_operands(const Builder& builder, const Instruction& in, std::size_t first);

Value emit_access_chain(Builder& builder, const Value& base, const std::vector<Value>& indices);
Value emit_load(Builder& builder, const Value& pointer, const MemoryOperands& operands);
void emit_store(Builder& builder, const Value& pointer, const Value& value,
                const MemoryOperands& operands);

/// The variable that a pointer leads to, if that is known before the run, as it mostly is.
std::optional<Value> known_variable(const Builder& builder, const Value& pointer);
/// Records that the program writes through this pointer.
void note_written(Builder& builder, const Value& pointer);
/// Robust access does not cover buffer addresses.
Transfer::Robustness robustness_of(const Value& pointer);
/// The active lanes whose pointer is defined. It reports the others.
Mask addressing_lanes(Subgroup& subgroup, Cell pointer);

}  // namespace coopref::spirv
