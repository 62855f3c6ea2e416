// Building composites, taking them apart, and choosing between values.
#include "emulator/spirv/arithmetic.h"
#include "emulator/spirv/memory_access.h"

namespace coopref::spirv {
namespace {

/// The part that literal indices lead to. It stops at a cooperative matrix, with one index left.
Value part_of(Value whole, std::span<const std::uint32_t>& indices) {
  for (; !indices.empty() && !whole.type->is_matrix(); indices = indices.subspan(1)) {
    whole = whole[indices.front()];
  }
  return whole;
}

/// A pointer to a component of a vector or a matrix that is a value.
Value component_pointer(Builder& b, const Value& whole, const Value& index) {
  DataType& pointer = b.add_type(integer_type(64, false));
  pointer.storage = spv::StorageClass::Function;
  pointer.element = whole.type;
  return emit_access_chain(b, b.constant(pointer, whole.first), {index});
}

Value component_pointer(Builder& b, const Value& matrix, std::uint32_t index) {
  return component_pointer(b, matrix, b.constant(b.integer(64), index));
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

std::optional<Value> result_of(Builder& b, const Instruction& in) {
  using enum Op;
  switch (in.opcode) {
    case OpUndef:
      return b.undefined(b.type(in.type));
    case OpCopyObject:
    case OpExpectKHR:
      return b.value(in[0]);
    case OpCopyLogical:
      return b.value(in[0]).as(b.type(in.type));
    case OpCompositeConstruct:
      return emit_composite(b, b.type(in.type), operands_of(b, in));
    case OpCompositeConstructReplicateEXT: {
      const DataType& type = b.type(in.type);
      const Value result = b.temporary(type);
      if (type.words == 0) return result;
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
      return emit_load(b, component_pointer(b, b.value(in[0]), b.value(in[1])), {});
    case OpVectorInsertDynamic: {
      const Value result = b.temporary(b.type(in.type));
      b.emit_copy(result, b.value(in[0]));
      emit_store(b, component_pointer(b, result, b.value(in[2])), b.value(in[1]), {});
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
  std::uint64_t words = 0;
  bool in_a_row = true, borrowed = false;
  for (const Value& part : parts) {
    in_a_row = in_a_row && part.first == parts.front().first + words;
    borrowed = borrowed || part.borrowed;
    words += part.type->words;
  }
  if (words != type.words) {
    throw InvalidInput(fmt::format("with these constants, {} has {} words for a type of {}",
                                   builder.module.describe(builder.instruction().site), words,
                                   type.words));
  }
  if (in_a_row && !parts.empty()) return {parts.front().first, &type, borrowed};
  const Value result = builder.temporary(type);
  for (std::uint64_t word = 0; const Value& part : parts) {
    builder.emit_copy(result.as(*part.type, word), part);
    word += part.type->words;
  }
  return result;
}

Value emit_select(Builder& builder, const Value& condition, const Value& yes, const Value& no) {
  if (builder.is_known(condition)) return builder.bits(condition) != 0 ? yes : no;
  const DataType &type = *yes.type, &word = builder.integer(32);
  if (no.type->words != type.words) builder.reject("its operands differ in size");
  std::vector<Value> parts;
  for (std::uint32_t index = 0; const Leaf& leaf : leaves(type)) {
    const Value test = condition.type->is_scalar() ? condition : condition[index++];
    for (std::uint32_t i = 0; i < leaf.words(); ++i) {
      const Value first = yes.as(word, parts.size()), second = no.as(word, parts.size());
      if (leaf.type->is_matrix()) {
        parts.push_back(builder.temporary(*leaf.type));
        builder.emit(simt::ChooseMatrix{parts.back().first, test.first, first.first, second.first});
      } else {
        parts.push_back(compute(builder, ScalarOp::select, word, {test, first, second}));
      }
    }
  }
  return emit_composite(builder, type, parts);
}

bool lower_composite(Builder& builder, const Instruction& in) {
  const auto result = result_of(builder, in);
  if (result) builder.alias(in.result, *result);
  return result.has_value();
}

}  // namespace coopref::spirv
