// The instructions of SPV_NV_cooperative_vector. Its type is an array, so the other families lower
// its arithmetic, its conversions and its components.
#include "emulator/spirv/arithmetic.h"
#include "emulator/spirv/memory_access.h"
#include "emulator/spirv/types.h"

namespace coopref::spirv {
namespace {

struct Interpretation {
  Type type;
  bool packed = false;
};

Interpretation interpretation_of(const Builder& b, Id id) {
  using enum spv::ComponentType;
  // clang-format off
  switch (static_cast<spv::ComponentType>(b.literal(id))) {
    case Float16NV: return {Type::f16};
    case Float32NV: return {Type::f32};
    case FloatE4M3NV: return {Type::e4m3};
    case FloatE5M2NV: return {Type::e5m2};
    case SignedInt8NV: return {Type::s8};
    case SignedInt16NV: return {Type::s16};
    case SignedInt32NV: return {Type::s32};
    case UnsignedInt8NV: return {Type::u8};
    case UnsignedInt16NV: return {Type::u16};
    case UnsignedInt32NV: return {Type::u32};
    case SignedInt8PackedNV: return {Type::s8, true};
    case UnsignedInt8PackedNV: return {Type::u8, true};
    default: b.lacks(fmt::format("the interpretation {}", b.literal(id)));
  }
  // clang-format on
}

/// Only an input can be packed.
Type stored_type(const Builder& b, Id id) {
  const auto [type, packed] = interpretation_of(b, id);
  if (packed) b.reject("only its input can have a packed interpretation");
  return type;
}

VectorLayout vector_layout(const Builder& b, Id id) {
  if (b.literal(id) >= names(VectorLayout{}).size())
    b.lacks(fmt::format("matrix layout {}", b.literal(id)));
  return static_cast<VectorLayout>(b.literal(id));
}

void note_layout(Builder& b, VectorLayout layout) {
  if (is_optimal(layout) && b.profile.capabilities.vectors.layout_evidence == Evidence::assumed)
    b.note(Inexactness::optimal_layout);
}

/// With a sign, integers have that in place of their type's.
VectorType vector_type(const Builder& b, const DataType& type,
                       std::optional<bool> is_signed = std::nullopt) {
  if (!type.is(DataType::Kind::array) || type.count == 0 || type.element->width < 8)
    b.reject("it needs a cooperative vector");
  const DataType& scalar = *type.element;
  if (scalar.width > 32) b.lacks("components of 64 bits");
  if (type.count > max_vector_length) b.lacks(fmt::format("{} components", type.count));
  if (scalar.is(DataType::Kind::floating)) return {scalar.format, type.count};
  return {integer_type(scalar.width, is_signed.value_or(scalar.is_signed)).format, type.count};
}

/// A pointer to `target`, from the array at operand `first` and the offset after it.
Value offset_pointer(Builder& b, const Instruction& in, std::size_t first, VectorAccess access,
                     const DataType& target) {
  const Value array = b.value(in[first]), offset = b.value(in[first + 1]);
  target_of(b, array);
  if (array.type->points_to_registers()) b.reject("its pointer leads to no memory");
  if (!offset.type->is(DataType::Kind::integer)) b.reject("its offset is no integer");
  if (access != VectorAccess::vector && array.type->storage == spv::StorageClass::Workgroup)
    b.emit_violation(Breach{Rule::storage_class, "Vulkan allows only buffers here"});
  DataType& type = b.add_type(*array.type);
  type.element = &target;
  Value pointer = b.temporary(type);
  pointer.resource = array.resource;
  b.emit(simt::OffsetPointer{pointer.first, array.first, offset.scalar(), access});
  return pointer;
}

/// An alignment among them is that of the array, which OffsetPointer checks.
MemoryOperands vector_operands(const Builder& b, const Instruction& in, std::size_t first) {
  MemoryOperands operands = memory_operands(b, in, first);
  operands.alignment = 1;
  return operands;
}

void multiply_vector(Builder& b, const Instruction& in) {
  using enum spv::CooperativeMatrixOperandsMask;
  const bool has_bias = in.opcode == Op::OpCooperativeVectorMatrixMulAddNV;
  const std::size_t m = has_bias ? 8 : 5;  // then K, the layout, the transposition and the stride
  const auto flags =
      static_cast<spv::CooperativeMatrixOperandsMask>(in.operands.size() > m + 5 ? in[m + 5] : 0);
  const auto has = [&](auto flag) { return (flags & flag) != MaskNone; };
  const Value input = b.value(in[0]);
  const VectorType from = vector_type(b, *input.type, has(MatrixBSignedComponentsKHR)),
                   to = vector_type(b, b.type(in.type), has(MatrixResultSignedComponentsKHR));
  const auto [interpretation, packed] = interpretation_of(b, in[1]);
  const VectorProduct product{{from.component, interpretation, packed, stored_type(b, in[4]),
                               has_bias ? stored_type(b, in[7]) : to.component, to.component},
                              b.literal(in[m]),
                              b.literal(in[m + 1]),
                              vector_layout(b, in[m + 2]),
                              b.literal(in[m + 3]) != 0,
                              has_bias};
  const Value result = b.define(in);
  // A packed input only needs enough components.
  const bool fits = packed ? size_of(from.component) == 4 && product.k <= 4 * from.length
                           : product.k == from.length;
  if (!fits || product.k == 0 || product.m != to.length) {
    return b.emit_violation(Breach{
        Rule::type_mismatch, fmt::format("M is {} and K is {}, but it makes a {} of a {}{}",
                                         product.m, product.k, to, packed ? "packed " : "", from)});
  }

  const bool has_stride = !is_optimal(product.layout);
  if (has_stride && in.operands.size() <= m + 4) b.lacks("a missing stride");
  const Value stride = has_stride ? b.value(in[m + 4]) : b.constant(b.integer(32), 0);
  if (!stride.type->is(DataType::Kind::integer) || stride.type->width > 32)
    b.reject("its stride is no integer of 32 bits");
  const auto constant_memory = [&](std::size_t first, VectorAccess access) {
    return memory_operand(b, offset_pointer(b, in, first, access, b.integer(8)), {}, false);
  };
  simt::MultiplyVector step{product, result.first, input.first,
                            constant_memory(2, VectorAccess::matrix), stride.scalar()};
  if (has_bias) step.bias = constant_memory(5, VectorAccess::bias);

  const VectorForm* form =
      b.profile.capabilities.vectors.find_form(product.types, has_bias, product.transposed);
  if (is_float(to.component) && (!form || form->evidence == Evidence::assumed))
    b.note(Inexactness::summation);
  note_layout(b, product.layout);
  b.emit(step);
}

void accumulate_vector(Builder& b, const Instruction& in) {
  const bool is_outer = in.opcode == Op::OpCooperativeVectorOuterProductAccumulateNV;
  const Value first = b.value(in[2]);
  const VectorType type = vector_type(b, *first.type);
  simt::AccumulateVector step{
      .target = {type.component, type.length, 1, VectorLayout::column_major},
      .component = type.component,
      .first = first.first};
  const std::string_view id =
      is_outer ? "VUID-RuntimeSpirv-OpCooperativeVectorOuterProductAccumulateNV-10093"
               : "VUID-RuntimeSpirv-OpCooperativeVectorReduceSumAccumulateNV-10092";
  const auto violate = [&](Rule rule, std::string_view problem) {
    b.emit_violation(Breach{rule, fmt::format("{} ({})", problem, id)});
  };
  if (is_outer) {
    const Value second = b.value(in[3]);
    const VectorType other = vector_type(b, *second.type);
    if (other.component != type.component) b.reject("its vectors differ in their components");
    step.second = second.first;
    step.target = {stored_type(b, in[5]), type.length, other.length, vector_layout(b, in[4])};
    if (type.component != Type::f16)
      violate(Rule::unlisted_type, fmt::format("it takes vectors of f16, not {}", type.component));
    if (step.target.layout != VectorLayout::training_optimal) {
      violate(Rule::vector_layout,
              fmt::format("it needs the layout training-optimal, not {}", step.target.layout));
    }
    if (!is_optimal(step.target.layout)) step.target.stride = b.literal(in[6]);
    note_layout(b, step.target.layout);
  }
  const Type sum = step.target.component;
  const Capabilities& listed = b.profile.capabilities;
  if (sum != Type::f16 && sum != Type::f32)
    return violate(Rule::type_mismatch, fmt::format("it accumulates f16 or f32, not {}", sum));
  if (!listed.universal && std::ranges::count(listed.vectors.accumulated, sum) == 0)
    violate(Rule::unlisted_type, fmt::format("accumulation in {} is not offered", sum));

  const DataType& scalar = b.add_type(float_type(sum));
  Value pointer =
      offset_pointer(b, in, 0, is_outer ? VectorAccess::outer_product : VectorAccess::sum, scalar);
  step.start = std::exchange(pointer.first, b.temporary(*pointer.type).first);
  const ScalarType added = scalar_type_of(b, scalar);
  step.atomic = {.kind = simt::Atomic::Kind::update,
                 .at = memory_operand(b, pointer, {}, true),
                 .update = {ScalarOp::fadd, added, added},
                 .operand = b.temporary(scalar).first};
  b.note(Inexactness::atomic_order);
  b.emit(step);
}

}  // namespace

void check_vector_type(Builder& b, const DataType& type) {
  const Capabilities& listed = b.profile.capabilities;
  // A listed integer type stands for either signedness, and each instruction says which it means.
  const auto with_sign = [&](bool is_signed) {
    const DataType& scalar = *type.element;
    const Type component = scalar.is(DataType::Kind::floating)
                               ? scalar.format
                               : integer_type(scalar.width, is_signed).format;
    return check_listed(listed, VectorType{component, type.count});
  };
  if (with_sign(!type.element->is_signed)) b.report(with_sign(type.element->is_signed));
}

bool lower_vector(Builder& b, const Instruction& in) {
  using enum Op;
  switch (in.opcode) {
    case OpCooperativeVectorLoadNV: {
      const Value pointer = offset_pointer(b, in, 0, VectorAccess::vector, b.type(in.type));
      b.alias(in.result, emit_load(b, pointer, vector_operands(b, in, 2)));
      return true;
    }
    case OpCooperativeVectorStoreNV: {
      const Value vector = b.value(in[2]);
      emit_store(b, offset_pointer(b, in, 0, VectorAccess::vector, *vector.type), vector,
                 vector_operands(b, in, 3));
      return true;
    }
    case OpCooperativeVectorMatrixMulNV:
    case OpCooperativeVectorMatrixMulAddNV:
      multiply_vector(b, in);
      return true;
    case OpCooperativeVectorReduceSumAccumulateNV:
    case OpCooperativeVectorOuterProductAccumulateNV:
      accumulate_vector(b, in);
      return true;
    default:
      return false;
  }
}

}  // namespace coopref::spirv
