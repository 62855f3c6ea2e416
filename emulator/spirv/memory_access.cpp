#include "emulator/spirv/memory_access.h"

#include <algorithm>

#include "emulator/spirv/arithmetic.h"

namespace coopref::spirv {
namespace {

using simt::RegisterAddress;

/// The variable that a pointer leads to, if that is known before the run, as it mostly is.
std::optional<Value> known_variable(const Builder& b, const Value& pointer) {
  if (!b.is_known(pointer)) return std::nullopt;
  const DataType& type = target_of(b, pointer);
  const Bits address = b.bits(pointer);
  if (address == 0 || address + type.words > b.program.image.size()) return std::nullopt;
  return Value{RegisterAddress::first(address), &type, true, {}, pointer.by_counter};
}

/// A load or a store of `value`, which lies in memory as `type` says.
template <class Move>
Move memory_move(Builder& b, const simt::MemoryOperand& at, const DataType& type,
                 const Value& value) {
  if (type.words != value.type->words) b.reject("its pointer and its value differ in size");
  b.reserve(type.words * 64);  // for the list of its scalars
  Move move{at, {}, 0};
  for (Register first = value.first; const Leaf& leaf : leaves(type)) {
    if (!leaf.type->is_scalar()) b.reject("only scalars and their composites lie in memory");
    const auto size = static_cast<std::uint32_t>(leaf.type->size);
    std::vector<simt::Run>& runs = move.runs;
    if (runs.empty() || runs.back().offset + runs.back().size != leaf.offset ||
        runs.back().size + size > simt::Run::max_size) {
      runs.push_back({leaf.offset, 0, {}});
    }
    runs.back().fields.push_back({{first, 8 * size}, runs.back().size});
    runs.back().size += size;
    move.extent = std::max(move.extent, leaf.offset + size);
    first += leaf.words();
  }
  return move;
}

/// An instruction with a matrix as operand or result is executed by its whole scope or by none of
/// it (SPV_KHR_cooperative_matrix).
void note_move(Builder& b, const DataType& moved) {
  b.use(moved);
  if (moved.is_matrix()) b.emit_convergence(moved.matrix->type.scope);
}

Value array_length(Builder& b, const Instruction& in) {
  const Value block = b.value(in[0]), result = b.temporary(b.type(in.type));
  const DataType::Member& array = target_of(b, block).members.at(in[1]);
  b.emit(simt::ArrayLength{result.scalar(), block.first, array.offset,
                           std::max<std::uint64_t>(array.type->stride, 1)});
  return result;
}

void note_written(Builder& b, const Value& pointer) {
  const spv::StorageClass storage = pointer.type->storage;
  if (storage == spv::StorageClass::PhysicalStorageBuffer) {
    b.summary.writes_by_address = true;
  } else if (pointer.resource) {
    b.summary.resources[*pointer.resource].written = true;
  } else if (storage != spv::StorageClass::Workgroup) {
    for (Resource& resource : b.summary.resources) {
      if (resource.kind == Resource::Kind::binding && !resource.uniform) resource.written = true;
    }
  }
}

}  // namespace

MemoryOperands memory_operands(const Builder& builder, const Instruction& in, std::size_t first) {
  using enum spv::MemoryAccessMask;
  const auto mask = static_cast<spv::MemoryAccessMask>(first < in.operands.size() ? in[first] : 0);
  const auto has = [&](spv::MemoryAccessMask bit) { return (mask & bit) != MaskNone; };
  MemoryOperands operands{.end = first + 1};
  if (has(Aligned)) operands.alignment = in[operands.end++];
  const auto coherence = [&](spv::MemoryAccessMask bit) {
    const Reach reach = has(bit) ? builder.reach(in[operands.end++]) : Reach::invocation;
    return builder.program.glsl450 ? Coherence{} : Coherence{!has(NonPrivatePointer), reach};
  };
  operands.of_store = coherence(MakePointerAvailable);
  operands.of_load = coherence(MakePointerVisible);
  return operands;
}

const DataType& target_of(const Builder& builder, const Value& pointer) {
  if (pointer.type->width != 64 || !pointer.type->element) builder.reject("it needs a pointer");
  return *pointer.type->element;
}

bool is_robust(const Builder& builder, const Value& pointer) {
  const spv::StorageClass storage = pointer.type->storage;
  return builder.dispatch.robust &&
         (storage == spv::StorageClass::StorageBuffer || storage == spv::StorageClass::Uniform);
}

simt::MemoryOperand memory_operand(Builder& builder, const Value& pointer,
                                   const MemoryOperands& operands, bool writes) {
  if (writes) note_written(builder, pointer);
  const bool shared = pointer.type->storage == spv::StorageClass::Workgroup;
  return {pointer.first, shared ? Storage::shared : Storage::buffer, operands.alignment,
          writes ? operands.of_store : operands.of_load, is_robust(builder, pointer)};
}

simt::MatrixPointer matrix_pointer(Builder& builder, const Value& pointer,
                                   const MemoryOperands& operands, bool writes) {
  const auto entry_size = static_cast<std::uint32_t>(target_of(builder, pointer).size);
  return {memory_operand(builder, pointer, operands, writes), entry_size};
}

Value emit_load(Builder& b, const Value& pointer, const MemoryOperands& operands) {
  const DataType& type = target_of(b, pointer);
  note_move(b, type);
  if (pointer.type->points_to_registers()) {
    if (const auto variable = known_variable(b, pointer)) return *variable;
  }
  const Value result = b.temporary(type);
  if (pointer.type->points_to_registers()) {
    b.emit(simt::LoadRegisters{result.range(), pointer.first, type.has_matrices()});
  } else {
    auto load =
        memory_move<simt::Load>(b, memory_operand(b, pointer, operands, false), type, result);
    if (pointer.type->storage == spv::StorageClass::PushConstant && b.is_known(pointer))
      load.done = b.flag();
    load.region = pointer.resource;
    b.emit(std::move(load));
  }
  return result;
}

void emit_store(Builder& b, const Value& pointer, const Value& value,
                const MemoryOperands& operands) {
  const DataType& type = target_of(b, pointer);
  note_move(b, type);
  if (!pointer.type->points_to_registers()) {
    b.emit(memory_move<simt::Store>(b, memory_operand(b, pointer, operands, true), type, value));
  } else if (const auto variable = known_variable(b, pointer)) {
    b.emit_assignment(*variable, value);
  } else {
    b.return_borrowed();
    b.emit(simt::StoreRegisters{pointer.first, value.range(), type.has_matrices()});
  }
}

bool lower_memory(Builder& b, const Instruction& in) {
  using enum Op;
  switch (in.opcode) {
    case OpLoad:
      b.alias(in.result, emit_load(b, b.value(in[0]), memory_operands(b, in, 1)));
      return true;
    case OpStore:
      if (b.is_never_read(in[0])) {
        note_move(b, target_of(b, b.value(in[0])));
      } else {
        emit_store(b, b.value(in[0]), b.value(in[1]), memory_operands(b, in, 2));
      }
      return true;
    case OpCopyMemory: {
      const MemoryOperands to = memory_operands(b, in, 2);
      const MemoryOperands from = to.end < in.operands.size() ? memory_operands(b, in, to.end) : to;
      emit_store(b, b.value(in[0]), emit_load(b, b.value(in[1]), from), to);
      return true;
    }
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain:
      b.alias(in.result, emit_access_chain(b, b.value(in[0]), operands_of(b, in, 1)));
      return true;
    case OpArrayLength:
      b.alias(in.result, array_length(b, in));
      return true;
    default:
      return false;
  }
}

}  // namespace coopref::spirv
