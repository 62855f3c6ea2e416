// Pointers, and the loads and stores of single invocations.
#pragma once

#include "emulator/spirv/builder.h"

namespace coopref::spirv {

/// What an instruction's memory operands say. Without the Vulkan memory model, every access counts
/// as coherent.
struct MemoryOperands {
  std::uint32_t alignment = 1;
  Coherence of_load, of_store;
  std::size_t end = 0;  // the index of the operand after them
};
/// They start at operand `first`, if the instruction has that many.
MemoryOperands memory_operands(const Builder& builder, const Instruction& in, std::size_t first);

/// What a pointer points to.
const DataType& target_of(const Builder& builder, const Value& pointer);
/// Robust access covers the buffers of bindings, and neither addresses nor shared memory.
bool is_robust(const Builder& builder, const Value& pointer);
/// For a step that reads or writes through a pointer into memory.
simt::MemoryOperand memory_operand(Builder& builder, const Value& pointer,
                                   const MemoryOperands& operands, bool writes);
simt::MatrixPointer matrix_pointer(Builder& builder, const Value& pointer,
                                   const MemoryOperands& operands, bool writes);

Value emit_access_chain(Builder& builder, const Value& base, const std::vector<Value>& indices);
Value emit_load(Builder& builder, const Value& pointer, const MemoryOperands& operands);
void emit_store(Builder& builder, const Value& pointer, const Value& value,
                const MemoryOperands& operands);

}  // namespace coopref::spirv
