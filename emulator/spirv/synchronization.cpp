// Barriers and atomics.
#include "emulator/spirv/extended_set.h"
#include "emulator/spirv/memory_access.h"
#include "emulator/spirv/scalar_function.h"
#include "emulator/spirv/team.h"
#include "emulator/spirv/workgroup.h"

namespace coopref::spirv {
namespace {

Semantics semantics_of(const Builder& b, Id scope, Id mask) {
  using enum spv::MemorySemanticsMask;
  const auto has = [&](spv::MemorySemanticsMask bits) {
    return (b.literal(mask) & static_cast<std::uint32_t>(bits)) != 0;
  };
  const auto given = static_cast<spv::Scope>(b.literal(scope));
  const auto storages = static_cast<Storages>(has(UniformMemory) + 2 * has(WorkgroupMemory));
  return {given == spv::Scope::Subgroup    ? Reach::subgroup
          : given == spv::Scope::Workgroup ? Reach::workgroup
                                           : Reach::device,
          storages, has(Acquire | AcquireRelease | SequentiallyConsistent),
          has(Release | AcquireRelease | SequentiallyConsistent)};
}

void control_barrier(Builder& b, const Instruction& in) {
  const Semantics semantics = semantics_of(b, in[1], in[2]);
  if (b.scope(in[0]) == Scope::subgroup) {
    // Unlike a workgroup's, this barrier waits for the active invocations only.
    return b.emit([=](Subgroup& s) {
      s.context.begin_collective();
      if (s.context.races) s.context.races->control_barrier(s.index(), s.active(), semantics);
    });
  }
  b.emit_collective(Scope::workgroup, [=](Team& team) {
    team.context.begin_collective();
    if (team.context.races) team.context.races->control_barrier(semantics);
  });
}

void memory_barrier(Builder& b, const Instruction& in) {
  b.emit([semantics = semantics_of(b, in[0], in[1])](Subgroup& s) {
    if (s.context.races) s.context.races->memory_barrier(s.index(), s.active(), semantics);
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
  Transfer::Robustness robustness;
  bool writes, uses_old;
  Semantics semantics;

  void operator()(Subgroup& s) const {
    Registers& registers = s.registers;
    const Mask lanes = addressing_lanes(s, pointer);
    Bits* olds = registers.open(result, ~lanes, s.idle());
    for_lanes(lanes, [&](std::uint32_t lane) {
      s.act_as(lane);
      const Bits address = registers.bits(pointer, lane);
      Memory& memory =
          writes ? s.workgroup().memory_to_write(address) : s.workgroup().memory(address);
      RaceDetector* races = std::exchange(s.context.races, nullptr);
      Transfer transfer(s.context, memory, robustness);
      s.context.races = races;
      const std::uint32_t size = size_of(update.to.format);
      if (races && memory.contains(Address::offset(address), size)) {
        const auto kind = writes ? RaceDetector::Atomic::update : RaceDetector::Atomic::load;
        s.context.report(memory, races->atomic(memory, s.context.agent, s.context.site,
                                               Address::offset(address), size, kind, semantics));
      }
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
                in.opcode != OpAtomicStore && in.opcode != OpAtomicExchange,
                semantics_of(b, in[1], in[2])});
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
