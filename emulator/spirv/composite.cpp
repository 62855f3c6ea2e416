// Building composites, taking them apart, and choosing between values.
#include "emulator/spirv/memory_access.h"
#include "emulator/spirv/scalar_function.h"

namespace coopref::spirv {
namespace {

/// The part that literal indices lead to. It stops at a cooperative matrix, with one index left.
Value part_of(Value whole, std::span<const std::uint32_t>& indices) {
  for (; !indices.empty() && !whole.type->is_matrix(); indices = indices.subspan(1)) {
    whole = whole[indices.front()];
  }
  return whole;
}

Value component_pointer(Builder& b, const Value& matrix, std::uint32_t index) {
  if (matrix.type->lanes.evidence == Evidence::assumed) b.note(Caveat::lane_layout);
  DataType& pointer = b.add_type(integer_type(64, false));
  pointer.storage = spv::StorageClass::Function;
  pointer.element = matrix.type->element;
  return b.constant(pointer, matrix.cell + (std::min(index, ~0U - 1) + Bits{1}) *
                                               RegisterAddress::component_step);
}

Value extract(Builder& b, const Instruction& in) {
  auto indices = in.operands.subspan(1);
  const Value part = part_of(b.value(in[0]), indices);
  if (indices.empty()) return part;
  return emit_load(b, component_pointer(b, part, indices.front()), {});
}

Value insert(Builder& b, const Instruction& in) {
  const Value result = b.temporary(b.type(in.type));
  b.emit_copy(result, b.value(in[1]));
  auto indices = in.operands.subspan(2);
  const Value part = part_of(result, indices);
  if (indices.empty()) {
    b.emit_copy(part, b.value(in[0]));
  } else {
    emit_store(b, component_pointer(b, part, indices.front()), b.value(in[0]), {});
  }
  return result;
}

Value shuffle(Builder& b, const Instruction& in) {
  const Value x = b.value(in[0]), y = b.value(in[1]);
  std::vector<Value> parts;
  for (const std::uint32_t index : in.operands.subspan(2)) {
    parts.push_back(index == ~0U            ? b.undefined(*x.type->element)
                    : index < x.type->count ? x[index]
                                            : y[index - x.type->count]);
  }
  return emit_composite(b, b.type(in.type), parts);
}

Value transpose(Builder& b, const DataType& type, const Value& matrix) {
  std::vector<Value> parts;
  for (std::uint32_t i = 0; i < type.count; ++i) {
    for (std::uint32_t j = 0; j < matrix.type->count; ++j) parts.push_back(matrix[j][i]);
  }
  return emit_composite(b, type, parts);
}

/// A pointer to a component of a vector that is a value.
Value dynamic_component(Builder& b, const Value& vector, const Value& index) {
  DataType& pointer = b.add_type(integer_type(64, false));
  pointer.storage = spv::StorageClass::Function;
  pointer.element = vector.type;
  return emit_access_chain(b, b.constant(pointer, vector.cell), {index});
}

std::optional<Value> result_of(Builder& b, const Instruction& in) {
  using enum Op;
  switch (in.opcode) {
    case OpUndef:
      return b.undefined(b.type(in.type));
    case OpCopyObject:
    case OpExpectKHR:
      return b.value(in[0]);
    case OpCopyLogical:
      return Value{b.value(in[0]).cell, &b.type(in.type)};
    case OpCompositeConstruct:
      return emit_composite(b, b.type(in.type), operands_of(b, in));
    case OpCompositeConstructReplicateEXT: {
      const DataType& type = b.type(in.type);
      const Value result = b.temporary(type);
      if (type.cells == 0) return result;
      for (std::uint32_t i = 0; i < std::max<std::size_t>(type.count, type.members.size()); ++i) {
        b.emit_copy(result[i], b.value(in[0]));
      }
      return result;
    }
    case OpCompositeExtract:
      return extract(b, in);
    case OpCompositeInsert:
      return insert(b, in);
    case OpVectorShuffle:
      return shuffle(b, in);
    case OpTranspose:
      return transpose(b, b.type(in.type), b.value(in[0]));
    case OpVectorExtractDynamic:
      return emit_load(b, dynamic_component(b, b.value(in[0]), b.value(in[1])), {});
    case OpVectorInsertDynamic: {
      const Value result = emit_composite(b, b.type(in.type), {b.value(in[0])});
      emit_store(b, dynamic_component(b, result, b.value(in[2])), b.value(in[1]), {});
      return result;
    }
    case OpSelect:
      return emit_select(b, b.value(in[0]), b.value(in[1]), b.value(in[2]));
    default:
      return std::nullopt;
  }
}

}  // namespace

Value emit_composite(Builder& builder, const DataType& type, const std::vector<Value>& parts) {
  std::uint64_t cells = 0;
  for (const Value& part : parts) cells += part.type->cells;
  if (cells != type.cells) {
    throw InvalidInput(fmt::format("with these constants, {} has {} scalars for a type of {}",
                                   builder.module.describe(builder.instruction().site), cells,
                                   type.cells));
  }
  const Value result = builder.temporary(type);
  for (Cell cell = result.cell; const Value& part : parts) {
    builder.emit_copy({cell, part.type}, part);
    cell += part.range().count;
  }
  return result;
}

Value emit_select(Builder& builder, const Value& condition, const Value& yes, const Value& no) {
  const Value result = builder.temporary(*yes.type);
  for (std::uint32_t i = 0; i < result.type->cells; ++i) {
    builder.emit([test = condition.cell + (condition.type->cells == 1 ? 0 : i),
                  cell = result.cell + i, first = yes.cell + i, second = no.cell + i](Subgroup& s) {
      Registers& registers = s.registers;
      const Mask chosen = registers.truth(test) & s.active();
      registers.copy(cell, chosen != 0 ? first : second, s.idle());
      if (chosen != 0 && chosen != s.active()) registers.copy(cell, second, s.idle() | chosen);
      registers.make_undefined(cell, registers[test].undefined & s.active());
    });
  }
  return result;
}

bool lower_composite(Builder& builder, const Instruction& in) {
  const auto result = result_of(builder, in);
  if (result) builder.alias(in.result, *result);
  return result.has_value();
}

}  // namespace coopref::spirv
