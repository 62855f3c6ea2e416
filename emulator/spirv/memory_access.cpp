#include "emulator/spirv/memory_access.h"

#include <algorithm>

#include "emulator/spirv/scalar_function.h"
#include "emulator/spirv/workgroup.h"

namespace coopref::spirv {
namespace {

/// Visits the lanes in groups that share a pointer into registers.
template <class Visit>
void for_targets(Subgroup& s, Cell pointer, Mask lanes, Visit visit) {
  for (Mask same = 0; lanes != 0; lanes &= ~same) {
    same = s.registers.agreeing(pointer, lanes);
    const Bits address = s.registers.bits(pointer, first_lane(same));
    const Cell cell = RegisterAddress::cell(address);
    const auto component = RegisterAddress::component(address);
    if (component) {
      const DataType& type = *s.registers[cell].matrix->type;
      s.act_as(first_lane(same));
      check_component(s.context, type.matrix, type.lanes, *component);
    }
    visit(cell, component, same);
  }
}

/// The usual case: all lanes point to the same registers, and not into a matrix.
inline std::optional<Cell> common_variable(const Register& pointer) {
  if (pointer.varies || pointer.undefined != 0 || pointer.value >= RegisterAddress::component_step)
    return std::nullopt;
  return RegisterAddress::cell(pointer.value);
}

Step load_from_registers(Cell pointer, Range result, Cell undefined) {
  return [=](Subgroup& s) {
    Registers& registers = s.registers;
    if (const auto cell = common_variable(registers[pointer]))
      return s.copy(result.first, {*cell, result.count});
    const Mask lanes = addressing_lanes(s, pointer);
    Mask keep = s.idle();
    if (lanes != s.active()) {
      s.copy(result.first, {undefined, result.count});
      keep |= s.active() & ~lanes;
    }
    for_targets(s, pointer, lanes,
                [&](Cell cell, std::optional<std::uint32_t> component, Mask same) {
                  if (component) {
                    LaneValues values{};
                    Mask unknown = 0;
                    for_lanes(same, [&](std::uint32_t lane) {
                      const Element element =
                          registers.component(*registers[cell].matrix, lane, *component);
                      values[lane] = element.bits;
                      unknown |= Mask{element.leeway.undefined} << lane;
                    });
                    registers.set_each(result.first, values.data(), unknown, keep);
                  } else {
                    for (std::uint32_t i = 0; i < result.count; ++i)
                      registers.copy(result.first + i, cell + i, keep);
                  }
                  keep |= same;
                });
  };
}

Step store_to_registers(Cell pointer, Range value) {
  return [=](Subgroup& s) {
    if (const auto cell = common_variable(s.registers[pointer]))
      return s.assign(*cell, value, s.active());
    for_targets(s, pointer, addressing_lanes(s, pointer),
                [&](Cell cell, std::optional<std::uint32_t> component, Mask same) {
                  if (!component) return s.assign(cell, value, same);
                  for_lanes(same, [&](std::uint32_t lane) {
                    Element element = s.registers.element(value.first, lane);
                    element.leeway.undefined |= has_lane(s.in_doubt(), lane);
                    s.registers.components(cell, lane)[*component] = element;
                  });
                });
  };
}

/// A load or a store of one type in buffers or shared memory.
class MemoryAccess {
 public:
  MemoryAccess(const Value& pointer, Cell value, const MemoryOperands& operands)
      : pointer_(pointer.cell),
        value_(value),
        operands_(operands),
        robustness_(robustness_of(pointer)) {
    for (const Leaf& leaf : leaves(*pointer.type->element)) {
      const auto size = static_cast<std::uint32_t>(leaf.type->size);
      if (runs_.empty() || runs_.back().offset + runs_.back().size != leaf.offset) {
        runs_.push_back({leaf.offset, 0, {}});
      }
      runs_.back().scalars.push_back({value++, runs_.back().size, size, leaf.type->format});
      runs_.back().size += size;
    }
    count_ = value - value_;
  }

  void load(Subgroup& s) const {
    Registers& registers = s.registers;
    const Mask lanes = addressing_lanes(s, pointer_);
    if (!registers[pointer_].varies && lanes == s.active()) {
      s.act_as(first_lane(lanes));
      // Two lanes stand for all: a write that is ordered after both is after the others.
      // Where no record is kept, one does.
      const bool recorded =
          s.context.options().checks && s.workgroup().memory(registers[pointer_].value).writable();
      const Mask readers =
          lane_bit(first_lane(lanes)) | (recorded ? lane_bit(last_lane(lanes)) : 0);
      return read(s, readers, [&](Cell cell, std::uint32_t, Bits bits, bool undefined) {
        registers.set(cell, bits, undefined ? ~Mask{0} : 0, s.idle());
      });
    }
    for (std::uint32_t i = 0; i < count_; ++i) registers.open(value_ + i, ~lanes, s.idle());
    read(s, lanes, [&](Cell cell, std::uint32_t lane, Bits bits, bool undefined) {
      registers.row(cell)[lane] = bits;
      if (undefined) registers.make_undefined(cell, lane_bit(lane));
    });
  }

  void store(Subgroup& s) const {
    const Registers& registers = s.registers;
    visit(s, addressing_lanes(s, pointer_), true,
          [&](Transfer& transfer, std::uint32_t lane, std::uint64_t offset, const Run& run) {
            for (const Scalar& scalar : run.scalars) {
              Element element = registers.element(scalar.cell, lane);
              element.leeway.undefined |= has_lane(s.in_doubt(), lane);
              transfer.write(offset + scalar.offset, scalar.format, element);
            }
          });
  }

 private:
  struct Scalar {
    Cell cell;
    std::uint32_t offset, size;  // in its run
    Type format;
  };
  /// Scalars with no padding between them, which are checked together.
  struct Run {
    std::uint64_t offset;
    std::uint32_t size;
    std::vector<Scalar> scalars;
  };

  template <class Deliver>
  void read(Subgroup& s, Mask lanes, Deliver deliver) const {
    visit(s, lanes, false,
          [&](Transfer& transfer, std::uint32_t lane, std::uint64_t offset, const Run& run) {
            for (const Scalar& scalar : run.scalars) {
              const Element element = transfer.read(offset + scalar.offset, scalar.format);
              deliver(scalar.cell, lane, element.bits, element.leeway.undefined);
            }
          });
  }

  template <class Move>
  void visit(Subgroup& s, Mask lanes, bool writes, Move move) const {
    const auto address = [&](std::uint32_t lane) { return s.registers.bits(pointer_, lane); };
    s.context.coherence.is_private = operands_.is_private;
    while (lanes != 0) {
      const Bits first = address(first_lane(lanes));
      s.act_as(first_lane(lanes));
      Memory& memory = writes ? s.workgroup().memory_to_write(first) : s.workgroup().memory(first);
      Transfer transfer(s.context, memory, robustness_);
      for (; lanes != 0; lanes &= lanes - 1) {
        const std::uint32_t lane = first_lane(lanes);
        const Bits at = address(lane);
        if (Address::memory(at) != Address::memory(first)) break;
        s.act_as(lane);
        const std::uint64_t offset = Address::offset(at);
        if ((offset & (operands_.alignment - 1)) != 0) [[unlikely]]
          report_misaligned(s, at);
        for (const Run& run : runs_) move(transfer, lane, offset + run.offset, run);
      }
    }
  }

  void report_misaligned(const Subgroup& s, Bits address) const {
    s.context.report(Rule::misaligned,
                     fmt::format("{} is said to be aligned to {} (VUID-RuntimeSpirv-"
                                 "PhysicalStorageBuffer64-06315)",
                                 s.workgroup().describe(address), operands_.alignment));
  }

  Cell pointer_, value_;
  std::uint32_t count_;
  MemoryOperands operands_;
  Transfer::Robustness robustness_;
  std::vector<Run> runs_;
};

Value array_length(Builder& b, const Instruction& in) {
  const Value block = b.value(in[0]), result = b.temporary(b.type(in.type));
  const DataType::Member& array = block.type->element->members[in[1]];
  b.emit([pointer = block.cell, cell = result.cell, offset = array.offset,
          stride = std::max<std::uint64_t>(array.type->stride, 1)](Subgroup& s) {
    const Bits address = s.registers.bits(pointer, first_lane(s.active()));
    const std::uint64_t size = s.workgroup().memory(address).size();
    s.registers.set(cell, size < offset ? 0 : (size - offset) / stride, 0, s.idle());
  });
  return result;
}

}  // namespace

MemoryOperands memory_operands(const Builder& builder, const Instruction& in, std::size_t first) {
  using enum spv::MemoryAccessMask;
  const auto mask = static_cast<spv::MemoryAccessMask>(first < in.operands.size() ? in[first] : 0);
  const auto has = [&](spv::MemoryAccessMask bit) { return (mask & bit) != MaskNone; };
  return {has(Aligned) ? in[first + 1] : 1, builder.vulkan_memory_model && !has(NonPrivatePointer),
          first + 1 + has(Aligned) + has(MakePointerAvailable) + has(MakePointerVisible)};
}

std::optional<Value> known_variable(const Builder& b, const Value& pointer) {
  if (!pointer.type->points_to_registers() || !b.is_known(pointer) ||
      RegisterAddress::component(b.bits(pointer)))
    return std::nullopt;
  return Value{RegisterAddress::cell(b.bits(pointer)), pointer.type->element};
}

void note_written(Builder& builder, const Value& pointer) {
  if (pointer.resource) builder.program.resources[*pointer.resource].written = true;
}

Transfer::Robustness robustness_of(const Value& pointer) {
  const auto storage = pointer.type->storage;
  return storage == spv::StorageClass::StorageBuffer || storage == spv::StorageClass::Uniform
             ? Transfer::Robustness::if_enabled
             : Transfer::Robustness::never;
}

Mask addressing_lanes(Subgroup& s, Cell pointer) {
  const Mask undefined = s.registers[pointer].undefined & s.active();
  if (undefined != 0) {
    s.act_as(first_lane(undefined));
    s.context.report(Rule::uninitialized, "an undefined value decides the address");
  }
  return s.active() & ~undefined;
}

Value emit_load(Builder& b, const Value& pointer, const MemoryOperands& operands) {
  const DataType& type = *pointer.type->element;
  const Value result = b.temporary(type);
  b.weigh(type);
  if (!pointer.type->points_to_registers()) {
    b.emit(
        [access = MemoryAccess(pointer, result.cell, operands)](Subgroup& s) { access.load(s); });
  } else if (const auto variable = known_variable(b, pointer)) {
    b.emit_copy(result, *variable);
  } else {
    if (b.folding()) b.lacks("a component of a constant matrix");
    b.emit(load_from_registers(pointer.cell, result.range(), b.undefined(type).cell));
  }
  return result;
}

void emit_store(Builder& b, const Value& pointer, const Value& value,
                const MemoryOperands& operands) {
  b.weigh(*value.type);
  if (!pointer.type->points_to_registers()) {
    note_written(b, pointer);
    b.reserve(value.type->cells * 64);  // for the list of its scalars
    b.emit(
        [access = MemoryAccess(pointer, value.cell, operands)](Subgroup& s) { access.store(s); });
  } else if (const auto variable = known_variable(b, pointer)) {
    b.program.assignments.push_back(
        {static_cast<std::uint32_t>(b.program.code.size()), variable->range()});
    b.emit([to = variable->cell, from = value.range()](Subgroup& s) {
      s.assign(to, from, s.active());
    });
  } else {
    if (b.folding()) b.lacks("a component of a constant matrix");
    b.emit(store_to_registers(pointer.cell, value.range()));
  }
}

bool lower_memory(Builder& b, const Instruction& in) {
  using enum Op;
  switch (in.opcode) {
    case OpLoad:
      b.alias(in.result, emit_load(b, b.value(in[0]), memory_operands(b, in, 1)));
      return true;
    case OpStore:
      emit_store(b, b.value(in[0]), b.value(in[1]), memory_operands(b, in, 2));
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
