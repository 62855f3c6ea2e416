// Barriers and atomics.
#include "emulator/spirv/extended_set.h"
#include "emulator/spirv/memory_access.h"
#include "emulator/spirv/scalar_function.h"
#include "emulator/spirv/team.h"
#include "emulator/spirv/workgroup.h"

namespace coopref::spirv {
namespace {

using Semantics = spv::MemorySemanticsMask;

bool has(std::uint32_t semantics, Semantics bits) {
  return (semantics & static_cast<std::uint32_t>(bits)) != 0;
}

/// By Storage.
std::array<bool, 2> covered(std::uint32_t semantics) {
  return {has(semantics, Semantics::UniformMemory), has(semantics, Semantics::WorkgroupMemory)};
}

/// Whether it makes what other workgroups released visible. Workgroups run in order when there are
/// atomics on buffers, and which of them the atomic really heard from is not followed.
bool acquires(const Builder& b, Id scope, Id semantics) {
  const auto reach = static_cast<spv::Scope>(b.literal(scope));
  return (reach == spv::Scope::Device || reach == spv::Scope::QueueFamily) &&
         has(b.literal(semantics), Semantics::UniformMemory) &&
         has(b.literal(semantics),
             Semantics::Acquire | Semantics::AcquireRelease | Semantics::SequentiallyConsistent);
}

/// A fence acquires together with an atomic, and GLSL's atomics have no semantics of their own.
void emit_fence(Builder& b, Id scope, Id semantics) {
  if (!acquires(b, scope, semantics)) return;
  b.emit([](Subgroup& s) { s.workgroup().synchronize(Workgroup::Synchronizer::fence); });
}

void control_barrier(Builder& b, const Instruction& in) {
  emit_fence(b, in[1], in[2]);
  const auto storages = covered(b.literal(in[2]));
  const auto pass = [](Subgroup& s, Scope scope, std::array<bool, 2> ordered) {
    for (const Storage storage : all_of<Storage>()) {
      if (ordered[static_cast<int>(storage)]) s.context.barrier(scope, storage);
    }
  };
  const auto with_fences = [storages](const Subgroup& s) {
    return std::array{storages[0] || s.fenced[0], storages[1] || s.fenced[1]};
  };
  if (b.scope(in[0]) == Scope::subgroup) {
    // Unlike a workgroup's, this barrier waits for the active invocations only.
    return b.emit([=](Subgroup& s) { pass(s, Scope::subgroup, with_fences(s)); });
  }
  const bool narrow = static_cast<spv::Scope>(b.literal(in[1])) == spv::Scope::Subgroup;
  b.emit_collective(Scope::workgroup, [=](Team& team) {
    std::array<bool, 2> ordered{};
    for (Subgroup& member : team.members) {
      const auto own = narrow ? member.fenced : with_fences(member);
      ordered = {ordered[0] || own[0], ordered[1] || own[1]};
      member.fenced = {};
      team.context.agent.subgroup = member.index();
      if (narrow) pass(member, Scope::subgroup, storages);
    }
    pass(team.members.front(), Scope::workgroup, ordered);
  });
}

/// It orders nothing itself, but lends its storage classes to the next control barrier.
void memory_barrier(Builder& b, const Instruction& in) {
  emit_fence(b, in[0], in[1]);
  b.emit([storages = covered(b.literal(in[1]))](Subgroup& s) {
    s.fenced = {s.fenced[0] || storages[0], s.fenced[1] || storages[1]};
  });
}

/// From the old value and the operand to the new value.
Kernel update_of(Op opcode) {
  using enum Op;
  // clang-format off
  switch (opcode) {
    case OpAtomicLoad:
    case OpAtomicStore:
    case OpAtomicExchange:
    case OpAtomicCompareExchange: return on_integers<[](Int, Int operand) { return operand.u; }>;
    case OpAtomicIIncrement:
    case OpAtomicIAdd: return core_kernel(OpIAdd);
    case OpAtomicIDecrement:
    case OpAtomicISub: return core_kernel(OpISub);
    case OpAtomicAnd: return core_kernel(OpBitwiseAnd);
    case OpAtomicOr: return core_kernel(OpBitwiseOr);
    case OpAtomicXor: return core_kernel(OpBitwiseXor);
    case OpAtomicFAddEXT: return core_kernel(OpFAdd);
    case OpAtomicSMin: return extended_kernel(Glsl::SMin);
    case OpAtomicUMin: return extended_kernel(Glsl::UMin);
    case OpAtomicSMax: return extended_kernel(Glsl::SMax);
    case OpAtomicUMax: return extended_kernel(Glsl::UMax);
    case OpAtomicFMinEXT: return extended_kernel(Glsl::NMin);
    case OpAtomicFMaxEXT: return extended_kernel(Glsl::NMax);
    default: return nullptr;
  }
  // clang-format on
}

struct Atomic {
  Cell pointer, result, operand;
  std::optional<Cell> comparator;
  ScalarFunction update;
  Memory::Transfer::Robustness robustness;
  bool writes, uses_old;

  void operator()(Subgroup& s) const {
    Registers& registers = s.registers;
    const Mask lanes = addressing_lanes(s, pointer);
    Bits* olds = registers.open(result, ~lanes, s.idle());
    s.context.private_access = false;
    for_lanes(lanes, [&](std::uint32_t lane) {
      s.act_as(lane);
      const Bits address = registers.bits(pointer, lane);
      Memory& memory =
          writes ? s.workgroup().memory_to_write(address) : s.workgroup().memory(address);
      if (memory.storage() == Storage::buffer)
        s.workgroup().synchronize(Workgroup::Synchronizer::atomic);
      Memory::Transfer transfer(s.context, memory, robustness);
      transfer.make_atomic();
      const Element old = transfer.read(Address::offset(address), update.to.format);
      olds[lane] = old.bits;
      if (old.leeway.undefined) registers.make_undefined(result, lane_bit(lane));
      if (!writes || (comparator && registers.bits(*comparator, lane) != old.bits)) return;
      Element next = update(s, uses_old ? old : Element{}, registers.element(operand, lane));
      next.leeway.undefined |= has_lane(s.in_doubt(), lane);
      transfer.write(Address::offset(address), update.to.format, next);
    });
  }
};

void atomic(Builder& b, const Instruction& in, Kernel kernel) {
  using enum Op;
  const Value pointer = b.value(in[0]);
  const DataType& type = *pointer.type->element;
  if (type.cells != 1) b.lacks("vectors");
  const bool compares = in.opcode == OpAtomicCompareExchange, writes = in.opcode != OpAtomicLoad;
  const Value operand =
      in.operands.size() > 3 ? b.value(in[compares ? 4 : 3]) : b.constant(type, 1);
  const Value result = in.result != 0 ? b.define(in) : b.temporary(type);
  if (writes) note_written(b, pointer);
  if (pointer.type->storage != spv::StorageClass::Workgroup) b.program.has_buffer_atomics = true;
  if (writes && in.opcode != OpAtomicStore) b.note(Caveat::atomic_order);
  const Number number = number_of(b, type);
  b.emit(Atomic{pointer.cell,
                result.cell,
                operand.cell,
                compares ? std::optional(b.value(in[5]).cell) : std::nullopt,
                {kernel, number, number},
                robustness_of(pointer),
                writes,
                in.opcode != OpAtomicStore && in.opcode != OpAtomicExchange});
  emit_fence(b, in[1], in[2]);
}

}  // namespace

bool lower_synchronization(Builder& builder, const Instruction& in) {
  if (in.opcode == Op::OpControlBarrier) {
    control_barrier(builder, in);
  } else if (in.opcode == Op::OpMemoryBarrier) {
    memory_barrier(builder, in);
  } else if (const Kernel kernel = update_of(in.opcode)) {
    atomic(builder, in, kernel);
  } else {
    return false;
  }
  return true;
}

}  // namespace coopref::spirv
