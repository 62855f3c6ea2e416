// Barriers and atomics.
#include "emulator/spirv/arithmetic.h"
#include "emulator/spirv/memory_access.h"

namespace coopref::spirv {
namespace {

Semantics semantics_of(const Builder& b, Id scope, Id operand) {
  using enum spv::MemorySemanticsMask;
  const auto given = static_cast<spv::MemorySemanticsMask>(b.literal(operand));
  const auto has = [&](spv::MemorySemanticsMask bits) { return (given & bits) != MaskNone; };
  return {
      .scope = b.reach(scope),
      .storages = static_cast<Storages>((has(UniformMemory) ? storage_bit(Storage::buffer) : 0) |
                                        (has(WorkgroupMemory) ? storage_bit(Storage::shared) : 0)),
      .acquire = has(Acquire | AcquireRelease | SequentiallyConsistent),
      .release = has(Release | AcquireRelease | SequentiallyConsistent),
      .make_available = has(MakeAvailable),
      .make_visible = has(MakeVisible)};
}

/// What an atomic does, and for an update its operation.
std::optional<std::pair<simt::Atomic::Kind, ScalarOp>> atomic_effect(Op opcode) {
  using enum Op;
  using enum ScalarOp;
  using enum simt::Atomic::Kind;
  // clang-format off
  switch (opcode) {
    case OpAtomicLoad: return {{load, {}}};
    case OpAtomicStore: return {{store, {}}};
    case OpAtomicExchange: return {{exchange, {}}};
    case OpAtomicCompareExchange: return {{compare_exchange, {}}};
    case OpAtomicIIncrement:
    case OpAtomicIAdd: return {{update, iadd}};
    case OpAtomicIDecrement:
    case OpAtomicISub: return {{update, isubtract}};
    case OpAtomicAnd: return {{update, bit_and}};
    case OpAtomicOr: return {{update, bit_or}};
    case OpAtomicXor: return {{update, bit_xor}};
    case OpAtomicSMin: return {{update, smin}};
    case OpAtomicUMin: return {{update, umin}};
    case OpAtomicSMax: return {{update, smax}};
    case OpAtomicUMax: return {{update, umax}};
    case OpAtomicFAddEXT: return {{update, fadd}};
    case OpAtomicFMinEXT: return {{update, fmin}};
    case OpAtomicFMaxEXT: return {{update, fmax}};
    default: return std::nullopt;
  }
  // clang-format on
}

void lower_atomic(Builder& b, const Instruction& in, simt::Atomic::Kind kind, ScalarOp op) {
  using enum simt::Atomic::Kind;
  const Value pointer = b.value(in[0]);
  const DataType& type = target_of(b, pointer);
  if (type.width < 8) b.lacks("vectors");
  if (kind != load && kind != store) b.note(Inexactness::atomic_order);
  const bool compares = kind == compare_exchange;
  const ScalarType scalar = scalar_type_of(b, type);
  const auto operand = [&](std::size_t i) {
    const Value value = i < in.operands.size() ? b.value(in[i]) : b.constant(type, 1);
    if (value.type->width != type.width) b.reject("its pointer and its value differ in size");
    return value.first;
  };
  simt::Atomic step{.kind = kind,
                    .at = memory_operand(b, pointer, {}, kind != load),
                    .update = {op, scalar, scalar},
                    .operand = operand(compares ? 4 : 3),
                    .comparator = compares ? operand(5) : 0,
                    .semantics = semantics_of(b, in[1], in[2]),
                    .if_unequal = semantics_of(b, in[1], in[compares ? 3 : 2])};
  if (kind != store && b.uses(in.result).count > 0) {
    step.result = b.temporary(type).first;
    b.alias(in.result, {*step.result, &type});
  }
  b.emit(step);
}

}  // namespace

bool lower_synchronization(Builder& builder, const Instruction& in) {
  if (in.opcode == Op::OpControlBarrier) {
    const Semantics semantics = semantics_of(builder, in[1], in[2]);
    if (builder.scope(in[0]) == Scope::subgroup) {
      builder.emit(simt::SubgroupBarrier{semantics});
    } else {
      builder.emit(simt::WorkgroupBarrier{semantics});
    }
  } else if (in.opcode == Op::OpMemoryBarrier) {
    builder.emit(simt::Fence{semantics_of(builder, in[0], in[1])});
  } else if (const auto effect = atomic_effect(in.opcode)) {
    lower_atomic(builder, in, effect->first, effect->second);
  } else {
    return false;
  }
  return true;
}

}  // namespace coopref::spirv
