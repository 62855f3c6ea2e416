#include "device_runners/slang/slang_accesses.h"

#include "emulator/program/walk.h"

namespace coopref {
namespace {

// Slang 2026.14 has no mutators for layouts and views of the highest rank.
constexpr std::uint32_t highest_rank_with_methods = 4;

std::string layout_argument(MemoryLayout layout) {
  return fmt::format("CoopMatMatrixLayout.{}", spell(layout, "RowMajor", "ColumnMajor"));
}

std::string slang_type(const TensorLayoutType& type) {
  return fmt::format(
      "TensorLayout<{}, CoopMatClampMode.{}>", type.rank,
      spell(type.clamp_mode, "Undefined", "Constant", "ClampToEdge", "Repeat", "RepeatMirrored"));
}

std::string slang_type(const TensorViewType& type) {
  return fmt::format("TensorView<{}, {}, {}>", type.rank(), type.has_dimensions,
                     fmt::join(type.permutation, ", "));
}

}  // namespace

void SlangAccesses::write_buffer(ArrayId id, bool written) {
  line("[[vk::binding({})]] {}{} {};", id.index, written ? "RW" : "",
       handle(id) == Handle::structured
           ? fmt::format("StructuredBuffer<{}>", type_name(program_[id].scalar))
           : "ByteAddressBuffer",
       id);
  kernel_.bindings.push_back({0, id.index, id.index});
}

std::vector<std::pair<std::string, std::string>> SlangAccesses::write_arrays() {
  std::vector<std::pair<std::string, std::string>> pointers;
  const auto add_pointer = [&](std::uint32_t buffer, Type scalar, std::string name) {
    kernel_.bindings.push_back({0, buffer, buffer});
    if (!is_for_cuda()) {
      kernel_.addresses.push_back({.target = buffer, .offset = kernel_.push_constants.size()});
      kernel_.push_constants.resize(kernel_.push_constants.size() + sizeof(std::uint64_t));
    }
    pointers.emplace_back(type_name(scalar) + "*", std::move(name));
  };
  ArrayId id;
  for (const ArrayUse& use : array_uses(program_)) {
    const Array& array = program_[id];
    if (array.storage == Storage::shared) {
      line("groupshared {} {}[{}];", type_name(array.scalar, array.width), id, array.length);
    } else if (handle(id) >= Handle::pointer) {
      add_pointer(id.index, array.scalar, format_as(id));
    } else {
      write_buffer(id, use.written);
    }
    ++id.index;
  }
  if (is_for_cuda()) {
    add_pointer(id.index, Type::u32, "constants");
    for (const auto& [type, name] : pointers) line("static {} {};", type, name);
    return pointers;
  }
  line("[[vk::binding({})]] StructuredBuffer<uint> constants;", id.index);
  kernel_.bindings.push_back({0, id.index, id.index});
  if (pointers.empty()) return {};
  line("[[vk::push_constant]] cbuffer Addresses {{");
  for (const auto& [type, name] : pointers) line("{} {};", type, name);
  line("}}");
  return {};
}

void SlangAccesses::write_layouts_and_views() {
  for (LayoutId id; id.index < program_.layouts.size(); ++id.index)
    line("var {} = {}();", id, slang_type(program_[id]));
  for (ViewId id; id.index < program_.views.size(); ++id.index)
    line("var {} = {}();", id, slang_type(program_[id]));
}

// The division leaves nothing over, since an access is aligned to a component at least.
std::string SlangAccesses::in_units_of(Type scalar, ArrayId array, const Expr& count) {
  const std::uint32_t from = program_[array].entry_size(), to = size_of(scalar);
  std::string value = count.type == Type::u32 ? text(count) : "uint(" + text(count) + ")";
  if (from == to) return value;
  return from > to ? fmt::format("{} * {}u", value, from / to)
                   : fmt::format("{} / {}u", value, to / from);
}

template <class Access>
std::string SlangAccesses::strided_arguments(MatrixId matrix, const Access& access) {
  const Array& array = program_[access.array];
  const Type component = program_[matrix].component;
  const Handle by = handle(access.array);
  if (array.storage == Storage::shared) {
    const std::string element = text(access.element);
    const std::string stride = "uint(" + text(access.stride) + ")";
    return by == Handle::pointer
               ? fmt::format("__getAddress({}[{}]), {}", access.array, element, stride)
               : fmt::format("{}, {}, {}", access.array, element, stride);
  }
  const std::string element = in_units_of(component, access.array, access.element);
  const std::string stride = in_units_of(component, access.array, access.stride);
  const bool is_cast = by >= Handle::pointer && component != array.scalar;
  return fmt::format("{}{}, {}, {}{}", is_cast ? "(" + type_name(component) + "*)" : "",
                     access.array, element, stride,
                     by == Handle::coherent ? ", MemoryScope.Workgroup" : "");
}

void SlangAccesses::emit(const op::Load& load) {
  const std::string_view suffix = handle(load.array) == Handle::coherent ? "Coherent" : "";
  const std::string arguments = strided_arguments(load.result, load);
  // Each free function only calls a member, so with one order going through them, both are reached.
  if (load.layout == MemoryLayout::row_major || program_[load.array].storage == Storage::shared) {
    return line("{} = {}.Load{}<{}>({});", name(load.result), matrix_type(load.result), suffix,
                layout_argument(load.layout), arguments);
  }
  line("{} = coopMatLoad{}<{}, {}>({});", name(load.result), suffix,
       matrix_arguments(program_[load.result]), layout_argument(load.layout), arguments);
}

void SlangAccesses::emit(const op::Store& store) {
  line("{}.Store{}<{}>({});", name(store.source),
       handle(store.array) == Handle::coherent ? "Coherent" : "", layout_argument(store.layout),
       strided_arguments(store.source, store));
}

std::string SlangAccesses::matrix_arguments(const MatrixType& type) {
  return fmt::format("{}, MemoryScope.{}, {}, {}, CoopMatMatrixUse.Matrix{}",
                     type_name(type.component), spell(type.scope, "Subgroup", "Workgroup"),
                     type.rows, type.columns, spell(type.use, "A", "B", "Accumulator"));
}

template <class Setter>
void SlangAccesses::emit_setter(const Setter& set, std::uint32_t rank, std::string_view method,
                                std::string_view instruction) {
  const std::string type = slang_type(program_[set.result]);
  const std::string source = set.source ? format_as(*set.source) : type + "()";
  if (rank <= highest_rank_with_methods) {
    const std::string values = texts(set.values);
    return line("{} = {}.{}({});", set.result, source, method,
                method == "ClampValue" ? "int(" + values + ")" : values);
  }
  line("{{");
  line("typealias Mutated = {};", type);
  line("let source = {};", source);
  std::string operands;
  for (std::size_t i = 0; i < set.values.size(); ++i) {
    line("let x{} = {};", i, text(set.values[i]));
    operands += fmt::format(" $x{}", i);
  }
  line("{} = spirv_asm {{ result:$$Mutated = OpTensor{}NV $source{} }};", set.result, instruction,
       operands);
  line("}}");
}

void SlangAccesses::emit(const op::SetLayout& set) {
  emit_setter(set, program_[set.result].rank,
              spell(set.field, "BlockSize", "Dimension", "Stride", "Slice", "ClampValue"),
              spell(set.field, "LayoutSetBlockSize", "LayoutSetDimension", "LayoutSetStride",
                    "LayoutSlice", "LayoutSetClampValue"));
}

void SlangAccesses::emit(const op::SetView& set) {
  emit_setter(set, program_[set.result].rank(), spell(set.field, "Dimension", "Stride", "Clip"),
              spell(set.field, "ViewSetDimension", "ViewSetStride", "ViewSetClip"));
}

/// `kept` is the argument of a load through a pointer for its clipped elements.
template <class Access>
std::string SlangAccesses::tensor_arguments(MatrixId matrix, const Access& access,
                                            std::string_view kept) {
  const std::string place =
      handle(access.array) >= Handle::pointer
          ? fmt::format("{} + {}{}", access.array,
                        in_units_of(program_[access.array].scalar, access.array, access.element),
                        kept)
          : fmt::format("{}, {}", access.array,
                        in_units_of(program_[matrix].component, access.array, access.element));
  return fmt::format("{}, {}{}", place, access.layout,
                     access.view ? ", " + format_as(*access.view) : "");
}

/// CoopMat has no such overload, so this is SPIR-V's own instruction.
template <class Access>
void SlangAccesses::write_shared_tensor_access(MatrixId matrix, const Access& access,
                                               std::string_view start) {
  line("{{");
  line("let pointer = __getAddress({}[{}]);", access.array, text(access.element));
  line("let object = {};", name(matrix));
  line("{}spirv_asm {{", std::same_as<Access, op::LoadTensor> ? name(matrix) + " = " : "");
  line("OpCapability CooperativeMatrixTensorAddressingNV;");
  line("OpExtension \"SPV_NV_cooperative_matrix2\";");
  line("{} $pointer $object ${} None {};", start, access.layout,
       access.view ? "TensorView $" + format_as(*access.view) : "None");
  line("}};");
  line("}}");
}

void SlangAccesses::emit(const op::LoadTensor& load) {
  if (load.vector_width) throw Unsupported("Slang has no vector decoders");
  const std::string type = matrix_type(load.result);
  if (program_[load.array].storage == Storage::shared) {
    return write_shared_tensor_access(load.result, load,
                                      "result:$$" + type + " = OpCooperativeMatrixLoadTensorNV");
  }
  const std::string arguments = tensor_arguments(load.result, load, ", " + name(load.result));
  if (!load.decoder) return line("{} = {}.Load({});", name(load.result), type, arguments);
  line("{0} = {1}.Load<Record_{2}>({3}, {2});", name(load.result), type, *load.decoder, arguments);
}

void SlangAccesses::emit(const op::StoreTensor& store) {
  if (program_[store.array].storage == Storage::shared)
    return write_shared_tensor_access(store.source, store, "OpCooperativeMatrixStoreTensorNV");
  line("{}.Store({});", name(store.source), tensor_arguments(store.source, store, ""));
}

}  // namespace coopref
