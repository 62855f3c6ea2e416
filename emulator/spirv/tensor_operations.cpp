// Tensor layouts and views, and the loads and stores through them.
#include "emulator/spirv/arithmetic.h"
#include "emulator/spirv/memory_access.h"

namespace coopref::spirv {
namespace {

using simt::TensorEdit;

std::optional<TensorEdit> edit_of(Op opcode) {
  using enum Op;
  // clang-format off
  switch (opcode) {
    case OpCreateTensorLayoutNV:
    case OpCreateTensorViewNV: return TensorEdit::create;
    case OpTensorLayoutSetBlockSizeNV: return TensorEdit::block_size;
    case OpTensorLayoutSetDimensionNV:
    case OpTensorViewSetDimensionNV: return TensorEdit::dimension;
    case OpTensorLayoutSetStrideNV:
    case OpTensorViewSetStrideNV: return TensorEdit::stride;
    case OpTensorLayoutSliceNV: return TensorEdit::slice;
    case OpTensorLayoutSetClampValueNV: return TensorEdit::clamp_value;
    case OpTensorViewSetClipNV: return TensorEdit::clip;
    default: return std::nullopt;
  }
  // clang-format on
}

void lower_edit(Builder& b, const Instruction& in, TensorEdit edit) {
  const DataType& type = b.type(in.type);
  const bool is_view = type.is(DataType::Kind::tensor_view);
  if (!is_view && !type.is(DataType::Kind::tensor_layout)) b.reject("it makes no layout or view");
  simt::EditTensor step{edit, type.layout};
  if (is_view) step.type = type.view;
  for (const Value& operand : operands_of(b, in)) {
    for (Register at = operand.first; at < operand.range().end(); ++at) step.operands.push_back(at);
  }
  const std::uint32_t rank = is_view ? type.view.rank() : type.layout.rank;
  const std::uint32_t count = edit == TensorEdit::clamp_value ? 1
                              : edit == TensorEdit::clip      ? 4
                              : edit == TensorEdit::slice     ? 2 * rank
                                                              : rank;
  if (edit != TensorEdit::create && step.operands.size() != type.words + count) {
    b.lacks("operands for another rank");
  }
  step.result = b.define(in).range();
  b.emit(std::move(step));
}

/// The operands of a tensor load or store.
struct TensorOperands {
  TensorOperands(Builder& b, const Instruction& in, bool writes) : matrix(b.matrix_value(in[1])) {
    using enum spv::TensorAddressingOperandsMask;
    const MemoryOperands operands = memory_operands(b, in, 3);
    const Value layout = b.value(in[2]);
    if (!layout.type->is(DataType::Kind::tensor_layout)) b.reject("it needs a tensor layout");
    tensor = {matrix_pointer(b, b.value(in[0]), operands, writes), layout.type->layout,
              layout.first};
    std::size_t next = operands.end;
    const auto mask = static_cast<spv::TensorAddressingOperandsMask>(in[next++]);
    if ((mask & TensorView) != MaskNone) {
      const Value view = b.value(in[next++]);
      if (!view.type->is(DataType::Kind::tensor_view)) b.reject("it needs a tensor view");
      tensor.view_type = view.type->view;
      tensor.view = view.first;
    }
    if ((mask & DecodeFunc) != MaskNone) decoder = decode_function(b, in[next++]);
    if ((mask & DecodeVectorFunc) != MaskNone) vector_decoder = decode_function(b, in[next++]);
  }

  simt::DecodeFunction decode_function(Builder& b, Id id) const {
    const Instruction& signature = b.module.definition(b.module.definition(id)[1]);
    const DataType& record = target_of(b, {0, &b.type(signature[1])});
    const simt::Function& function = b.function(id);
    const std::uint32_t rank = tensor.layout_type.rank;
    if (!std::ranges::equal(function.parameters, std::array{2U, rank, rank}, {}, &Range::count)) {
      b.lacks("a decoder for another rank");
    }
    const auto elements =
        static_cast<std::uint32_t>(function.result.count / matrix.type->element->words);
    if (elements == 0) b.reject("its decoder gives no element");
    return {&function, static_cast<std::uint32_t>(record.size), elements};
  }

  Scope scope() const { return matrix.type->matrix->type.scope; }

  Value matrix;
  simt::Tensor tensor;
  std::optional<simt::DecodeFunction> decoder, vector_decoder;
};

}  // namespace

bool lower_tensor(Builder& b, const Instruction& in) {
  if (in.opcode == Op::OpCooperativeMatrixLoadTensorNV) {
    b.return_borrowed();  // a decoder may assign variables
    const TensorOperands given(b, in, false);
    const Value result = b.temporary(*given.matrix.type);
    b.alias(in.result, result);
    b.emit(simt::LoadTensor{given.scope(), result.matrix(), given.matrix.first, given.tensor,
                            given.decoder, given.vector_decoder});
  } else if (in.opcode == Op::OpCooperativeMatrixStoreTensorNV) {
    const TensorOperands given(b, in, true);
    b.emit(simt::StoreTensor{given.scope(), given.matrix.first, given.tensor});
  } else if (const auto edit = edit_of(in.opcode)) {
    lower_edit(b, in, *edit);
  } else {
    return false;
  }
  return true;
}

}  // namespace coopref::spirv
