#include "emulator/spirv/types.h"

#include <algorithm>

#include "emulator/matrix/typing.h"

namespace coopref::spirv {
namespace {

using Kind = DataType::Kind;
using spv::Decoration;

[[noreturn]] void reject(const Builder& b, std::string_view problem) {
  throw InvalidInput(fmt::format("with these constants, {} has {}",
                                 b.module.describe(b.instruction().site), problem));
}

/// A type that breaks its rule has no size, so the run cannot even start.
void require(const Builder& b, const std::optional<Breach>& breach) {
  if (!breach) return;
  throw BrokenRule(breach->rule,
                   fmt::format("{}: {}: {}", breach->rule, b.module.describe(b.instruction().site),
                               breach->detail));
}

Type float_format(const Builder& b, const Instruction& in) {
  if (in.operands.size() == 1) return in[0] == 16 ? Type::f16 : in[0] == 32 ? Type::f32 : Type::f64;
  switch (static_cast<spv::FPEncoding>(in[1])) {
    case spv::FPEncoding::BFloat16KHR:
      return Type::bf16;
    case spv::FPEncoding::Float8E4M3EXT:
      return Type::e4m3;
    case spv::FPEncoding::Float8E5M2EXT:
      return Type::e5m2;
    default:
      b.lacks("this encoding");
  }
}

/// A member that is an ordinary matrix, or an array of them, takes its layout from the structure.
const DataType& with_matrix_layout(Builder& b, const DataType& type, std::uint32_t stride,
                                   bool row_major) {
  const DataType& inner = *type.element;
  if (inner.element->is(Kind::array)) {
    return b.add_type(
        array_type(with_matrix_layout(b, inner, stride, row_major), type.count, type.stride));
  }
  if (!row_major) return b.add_type(array_type(inner, type.count, stride));
  const DataType& column = b.add_type(array_type(*inner.element, inner.count, stride));
  DataType& matrix = b.add_type(array_type(column, type.count, inner.element->size));
  matrix.size = column.size;
  return matrix;
}

DataType structure(Builder& b, const Instruction& in) {
  const auto aligned = [](std::uint64_t size, std::uint32_t to) {
    return (size + to - 1) / to * to;
  };
  DataType type{.kind = Kind::structure};
  bool is_explicit = false;
  for (std::uint32_t i = 0; i < in.operands.size(); ++i) {
    const auto decoration = [&](Decoration which) {
      return b.module.decoration(in.result, which, i);
    };
    const DataType* member = &b.type(in[i]);
    if (const auto stride = decoration(Decoration::MatrixStride);
        stride && member->is(Kind::array) && member->element->is(Kind::array)) {
      member =
          &with_matrix_layout(b, *member, *stride, decoration(Decoration::RowMajor).has_value());
    }
    const auto given = decoration(Decoration::Offset);
    const std::uint64_t offset = given ? *given : aligned(type.size, member->alignment);
    is_explicit = given.has_value();
    type.members.push_back({member, offset, type.words, b.module.name(in.result, i)});
    type.words = std::min(type.words + member->words, saturated_size);
    type.matrix_bytes = std::min(type.matrix_bytes + member->matrix_bytes, saturated_size);
    type.size = std::min(std::max(type.size, offset + member->size), saturated_size);
    type.alignment = std::max(type.alignment, member->alignment);
  }
  if (!is_explicit) type.size = aligned(type.size, type.alignment);
  return type;
}

DataType pointer(std::uint32_t storage, const DataType* target) {
  DataType type = integer_type(64, false);
  type.kind = Kind::pointer;
  type.storage = static_cast<spv::StorageClass>(storage);
  type.element = target;
  return type;
}

std::optional<DataType> make_type(Builder& b, const Instruction& in) {
  const auto stride = b.module.decoration(in.result, Decoration::ArrayStride);
  switch (in.opcode) {
    case Op::OpTypeVoid:
    case Op::OpTypeFunction:
      return DataType{};
    case Op::OpTypeBool:
      return boolean_type();
    case Op::OpTypeInt:
      if (in[0] < 8) b.lacks("this width");
      return integer_type(in[0], in[1] != 0);
    case Op::OpTypeFloat:
      return float_type(float_format(b, in));
    case Op::OpTypeVector:
    case Op::OpTypeMatrix:
      return array_type(b.type(in[0]), in[1]);
    case Op::OpTypeArray:
      if (b.literal(in[1]) == 0) reject(b, "a length of 0");
      return array_type(b.type(in[0]), b.literal(in[1]), stride);
    case Op::OpTypeCooperativeVectorNV: {
      if (b.literal(in[1]) == 0) reject(b, "no components");
      DataType type = array_type(b.type(in[0]), b.literal(in[1]));
      // SPV_EXT_long_vector has the same opcode, and no list of types.
      if (!b.module.declares(spv::Capability::LongVectorEXT)) check_vector_type(b, type);
      return type;
    }
    case Op::OpTypeRuntimeArray:
      return array_type(b.type(in[0]), 0, stride);
    case Op::OpTypeStruct:
      return structure(b, in);
    case Op::OpTypePointer: {
      DataType type = pointer(in[0], &b.type(in[1]));
      type.stride = stride.value_or(type.element->size);
      return type;
    }
    case Op::OpTypeTensorLayoutNV: {
      if (b.literal(in[1]) >= names(ClampMode{}).size()) reject(b, "an unknown clamp mode");
      const TensorLayoutType layout{b.literal(in[0]), static_cast<ClampMode>(b.literal(in[1]))};
      require(b, check_type(layout));
      return DataType{.kind = Kind::tensor_layout,
                      .words = simt::layout_registers(layout.rank),
                      .layout = layout};
    }
    case Op::OpTypeTensorViewNV: {
      TensorViewType view{b.literal(in[1]) != 0};
      for (const Id axis : in.operands.subspan(2)) view.permutation.push_back(b.literal(axis));
      if (view.rank() != b.literal(in[0])) reject(b, "a permutation of another rank");
      require(b, check_type(view));
      return DataType{
          .kind = Kind::tensor_view, .words = simt::view_registers(view.rank()), .view = view};
    }
    default:
      return std::nullopt;
  }
}

}  // namespace

bool declare_type(Builder& builder, const Instruction& in) {
  if (in.opcode == Op::OpTypeForwardPointer) {
    builder.declare_type(in[0]) = pointer(in[1], nullptr);
    return true;
  }
  auto type = make_type(builder, in);
  if (type) builder.declare_type(in.result) = std::move(*type);
  return type.has_value();
}

void declare_matrix_type(Builder& b, const Instruction& in) {
  constexpr std::uint32_t max_dimension = 2048;
  const DataType& component = b.type(in[0]);
  const std::uint32_t rows = b.literal(in[2]), columns = b.literal(in[3]), use = b.literal(in[4]);
  if (component.is(Kind::integer) && component.width == 64) b.lacks("64-bit integers");
  if (rows == 0 || columns == 0) reject(b, "no elements");
  if (std::max(rows, columns) > max_dimension) {
    b.lacks(fmt::format("a shape of {}x{}", rows, columns));
  }
  if (use >= names(Use{}).size()) reject(b, "an unknown use");
  const Launch& launch = b.program.launch;
  MatrixType matrix{component.format, b.scope(in[1]), rows, columns, static_cast<Use>(use)};
  // A listed integer type stands for either signedness (Vulkan, VkComponentTypeKHR), and each
  // instruction says how it reads the bits.
  if (component.is(Kind::integer) && check_listed(b.profile.capabilities, launch, matrix)) {
    MatrixType other = matrix;
    other.component = integer_type(component.width, !component.is_signed).format;
    if (!check_listed(b.profile.capabilities, launch, other)) matrix = other;
  }
  const std::uint64_t copies = matrix.scope == Scope::subgroup ? launch.subgroups : 1;
  const std::uint64_t bytes = matrix.size() * (component.size + sizeof(Tolerance));
  b.reserve(bytes);  // for the lane layout
  b.program.matrices.push_back(
      {matrix, lane_layout(b.profile, matrix, launch.invocations(matrix.scope))});
  b.declare_type(in.result) = {.kind = Kind::cooperative_matrix,
                               .words = 1,
                               .matrix_bytes = copies * bytes,
                               .element = &component,
                               .matrix = &b.program.matrices.back()};
}

}  // namespace coopref::spirv
