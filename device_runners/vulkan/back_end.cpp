#include "device_runners/vulkan/back_end.h"

#include <algorithm>

#include "device_runners/vulkan/float_controls.h"
#include "device_runners/vulkan/glsl_vectors.h"
#include "device_runners/vulkan/stand_ins.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

constexpr std::string_view matrix2 = "GL_NV_cooperative_matrix2";

using coopref::spell;

std::string_view spell(Scope scope) {
  return spell(scope, "gl_ScopeSubgroup", "gl_ScopeWorkgroup");
}

std::string_view spell(MemoryLayout layout) {
  return spell(layout, "gl_CooperativeMatrixLayoutRowMajor",
               "gl_CooperativeMatrixLayoutColumnMajor");
}

std::string type_arguments(const TensorLayoutType& type) {
  return fmt::format(
      "{}, gl_CooperativeMatrixClampMode{}NV", type.rank,
      spell(type.clamp_mode, "Undefined", "Constant", "ClampToEdge", "Repeat", "MirrorRepeat"));
}

std::string type_arguments(const TensorViewType& type) {
  return fmt::format("{}, {}, {}", type.rank(), type.has_dimensions,
                     fmt::join(type.permutation, ", "));
}

/// The SPIR-V opcode that converts between an f64 and another type.
int f64_conversion_opcode(Type from, Type to) {
  constexpr int f_to_u = 109, f_to_s = 110, s_to_f = 111, u_to_f = 112, f_to_f = 115;
  if (!is_float(from)) return is_signed_integer(from) ? s_to_f : u_to_f;
  if (!is_float(to)) return is_signed_integer(to) ? f_to_s : f_to_u;
  return f_to_f;
}

class GlslWriter : private GlslVectors {
 public:
  GlslWriter(const Case& test, const DeviceInfo& device) : GlslVectors(test, device) {}

  Kernel kernel() && {
    // What the header declares is only known once all else is written.
    write_arrays();
    for (FunctionId id; id.index < program_.functions.size(); ++id.index) write_function(id);
    write_main();
    const std::string definitions = take_lines();
    write_header();
    write_f64_declarations();
    return finish(take_lines() + definitions);
  }

 private:
  void write_header() {
    line("#version 460");
    line("#pragma use_vulkan_memory_model");
    extensions_.insert({"GL_KHR_cooperative_matrix", "GL_KHR_memory_scope_semantics",
                        "GL_KHR_shader_subgroup_basic", "GL_EXT_shader_explicit_arithmetic_types",
                        "GL_EXT_spirv_intrinsics"});
    for (const std::string_view extension : extensions_) line("#extension {} : require", extension);
    for (const std::string& mode : vulkan::float_control_lines(device_.dialect)) line("{}", mode);
    line("layout(local_size_x = {}) in;", test_.launch.workgroup_size());
    for (std::size_t i = 0; i < specialization_words_.size(); ++i) {
      const std::uint32_t value = specialization_words_[i];
      write_constant(fmt::format("k{}", i), value, wrong_default(value));
    }
    for (const std::uint32_t size : dimensions_) write_constant(dimension(size), size, 2 * size);
  }

  void write_f64_declarations() {
    if (!has_f64_components_) return;
    line("#define component64 spirv_type(capabilities = [10], id = 22, 64)  // OpTypeFloat");
    line("spirv_instruction(id = 83) component64 as_component(double x);  // OpCopyObject");
    line("spirv_instruction(id = 83) double as_double(component64 x);");
    for (const std::string& declaration : f64_conversions_) line("{};", declaration);
  }

  void write_constant(const std::string& name, std::uint32_t value, std::uint32_t otherwise) {
    line("layout(constant_id = {}) const uint {} = {}u;  // set to {}", specialize(value), name,
         otherwise, value);
  }

  void write_arrays() {
    const auto bind = [&](std::uint32_t buffer, std::string_view qualifier, std::string_view type,
                          std::string_view name) {
      line("layout(binding = {0}, std430) {1}buffer Buffer_{3} {{ {2} {3}[]; }};", buffer,
           qualifier, type, name);
      kernel_.bindings.push_back({0, buffer, buffer});
    };
    ArrayId id;
    for (const ArrayUse& use : array_uses(program_)) {
      const Array& array = program_[id];
      const std::string type = type_name(array.scalar, array.width);
      if (array.storage == Storage::shared) {
        line("shared {} {}[{}];", type, id, array.length);
      } else {
        const char* if_written = is_coherent(program_, use) ? "coherent " : "";
        bind(id.index, use.written ? if_written : "readonly ", type, format_as(id));
      }
      ++id.index;
    }
    bind(id.index, "readonly ", "uint", "constants");
  }

  void write_function(FunctionId id) {
    function_ = &program_[id];
    const Type result = function_->body.type;
    std::vector<std::string> parameters;
    if (const auto& record = function_->record) {
      extensions_.insert("GL_EXT_buffer_reference");
      line(
          "layout(buffer_reference, std430, buffer_reference_align = {}) buffer Record_{} {{ {} "
          "scalars[{}]; }};",
          size_of(record->scalar), id, type_name(record->scalar), record->length);
      parameters.push_back(decoder_parameters(id));
    } else {
      for (const Type type : function_->parameters) {
        parameters.push_back(
            fmt::format("const in {} x{}", component_type(type), parameters.size()));
      }
    }
    line("{} {}({}) {{", component_type(result), id, fmt::join(parameters, ", "));
    line("precise {} result = {};", type_name(result), text(function_->body));
    line("return {};", as_component(result, "result"));
    line("}}");
    std::set<std::uint32_t> widths;
    for (const Statement* statement : all_statements(program_.body)) {
      const auto* load = statement->as<op::LoadTensor>();
      if (load && load->decoder == id && load->vector_width) widths.insert(*load->vector_width);
    }
    for (const std::uint32_t width : widths) write_vector_decoder(id, width);
  }

  std::string decoder_parameters(FunctionId id) const {
    return fmt::format(
        "const in Record_{0} record, const in uint block[{1}], const in uint in_block[{1}]", id,
        program_[id].parameters.size() / 2);
  }

  void write_vector_decoder(FunctionId id, std::uint32_t width) {
    extensions_.insert("GL_NV_cooperative_matrix_decode_vector");
    const std::size_t rank = program_[id].parameters.size() / 2;
    const std::string result = type_name(program_[id].body.type, width);
    line("{} {}_x{}({}) {{", result, id, width, decoder_parameters(id));
    line("{} result;", result);
    line("uint at[{}] = in_block;", rank);
    line("for (int i = 0; i < {}; ++i, ++at[{}]) result[i] = {}(record, block, at);", width,
         rank - 1, id);
    line("return result;");
    line("}}");
  }

  std::string dimension(std::uint32_t size) {
    if (!program_.specialized_shapes) return fmt::to_string(size);
    dimensions_.insert(size);
    return fmt::format("D{}", size);
  }

  std::string matrix_type(MatrixId id) {
    const MatrixType& type = program_[id];
    return fmt::format("coopmat<{}, {}, {}, {}, gl_MatrixUse{}>", component_type(type.component),
                       spell(type.scope), dimension(type.rows), dimension(type.columns),
                       spell(type.use, "A", "B", "Accumulator"));
  }

  /// `precise` becomes NoContraction on all that is computed for the variable.
  std::vector<std::string> variables(std::initializer_list<MatrixPlacement> homes,
                                     std::string_view qualifier = "precise ") {
    std::vector<std::string> declared;
    for (MatrixId id; id.index < program_.matrices.size(); ++id.index) {
      if (std::ranges::count(homes, program_.matrices[id.index].home) == 0) continue;
      declared.push_back(declaration(id, matrix_type(id), qualifier));
    }
    return declared;
  }

  void write_main() {
    const auto declare = [&](std::initializer_list<MatrixPlacement> homes) {
      for (const std::string& variable : variables(homes)) line("{};", variable);
    };
    declare({MatrixPlacement::global});
    const auto parameters = variables({MatrixPlacement::parameter}, "precise inout ");
    line("void {}({}) {{", parameters.empty() ? "main" : "body", fmt::join(parameters, ", "));
    declare({MatrixPlacement::local, MatrixPlacement::array, MatrixPlacement::member});
    for (LayoutId id; id.index < program_.layouts.size(); ++id.index) {
      line("tensorLayoutNV<{}> {} = {};", type_arguments(program_[id]), id, created(id));
    }
    for (ViewId id; id.index < program_.views.size(); ++id.index) {
      line("tensorViewNV<{}> {} = {};", type_arguments(program_[id]), id, created(id));
    }
    write_block(program_.body);
    line("}}");
    if (parameters.empty()) return;

    line("void main() {{");
    declare({MatrixPlacement::parameter});
    std::vector<MatrixId> arguments;
    for (MatrixId id; id.index < program_.matrices.size(); ++id.index) {
      if (program_.matrices[id.index].home == MatrixPlacement::parameter) arguments.push_back(id);
    }
    line("body({});", fmt::join(arguments, ", "));
    line("}}");
  }

  template <class AnyId>
  std::string created(AnyId id) {
    extensions_.insert(matrix2);
    return fmt::format("createTensor{}NV({})", std::same_as<AnyId, LayoutId> ? "Layout" : "View",
                       type_arguments(program_[id]));
  }

  using GlslVectors::emit;
  std::string_view in_own_language(const OneLine& all) const override { return all.glsl; }
  void write(const Statement& statement) override {
    std::visit([this](const auto& operation) { emit(operation); }, statement);
  }

  template <class Access>
  void emit_strided(std::string_view function, MatrixId matrix, const Access& access) {
    const std::string element = text(access.element);
    const std::string stride = text(access.stride);
    line("{}({}, {}, {}, {}, {});", function, name(matrix), access.array, element,
         access.stride.type == Type::u32 ? stride : "uint(" + stride + ")", spell(access.layout));
  }

  void emit(const op::Load& load) { emit_strided("coopMatLoad", load.result, load); }
  void emit(const op::Store& store) { emit_strided("coopMatStore", store.source, store); }

  void emit(const op::Fill& fill) {
    line("{} = {}({});", name(fill.result), matrix_type(fill.result), component_text(fill.value));
  }

  void emit(const op::MulAdd& product) {
    if (product.sparsity) throw Unsupported("GLSL has no sparse multiply-add");
    line("{} = coopMatMulAdd({}, {}, {}{});", name(product.result), name(product.a),
         name(product.b), name(product.c),
         product.saturating ? ", gl_MatrixOperandsSaturatingAccumulation" : "");
  }

  /// Requires the extension whose reductions, conversions and per-element operations the program
  /// uses, and gives the suffix of its names.
  std::string_view require_operations() {
    extensions_.insert(program_.maintenance1 ? "GL_EXT_cooperative_matrix_maintenance1" : matrix2);
    return program_.maintenance1 ? "EXT" : "NV";
  }

  /// Declares the instruction, where glslang's constructor would make a bit cast.
  std::string f64_conversion(const op::Convert& conversion) {
    const MatrixType &from = program_[conversion.source], &to = program_[conversion.result];
    const std::string_view needs =
        from.use == to.use ? ""
        : program_.maintenance1
            ? R"(extensions = ["SPV_EXT_cooperative_matrix_maintenance1"], capabilities = [5429], )"
            : R"(extensions = ["SPV_NV_cooperative_matrix2"], capabilities = [5431], )";
    std::string function = fmt::format("convert{}", f64_conversions_.size());
    f64_conversions_.push_back(fmt::format("spirv_instruction({}id = {}) {} {}({} x)", needs,
                                           f64_conversion_opcode(from.component, to.component),
                                           matrix_type(conversion.result), function,
                                           matrix_type(conversion.source)));
    return function;
  }

  void emit(const op::Convert& conversion) {
    const MatrixType &from = program_[conversion.source], &to = program_[conversion.result];
    const std::string result = name(conversion.result), source = name(conversion.source);
    if (from.use != to.use) require_operations();
    if (from == to) return line("{} = {};", result, source);
    if (conversion.saturating) {
      line("saturatedConvertEXT({}, {});", result, source);
    } else if ((from.component == Type::f64) != (to.component == Type::f64)) {
      line("{} = {}({});", result, f64_conversion(conversion), source);
    } else {
      line("{} = {}({});", result, matrix_type(conversion.result), source);
    }
    keep_rounded(conversion.result, from.component);
  }

  void keep_rounded(MatrixId converted, Type from) {
    if (!needs_rounding(converted, from)) return;
    line("for (int c = 0; c < {0}.length(); ++c) {0}[c] = {1};", name(converted),
         rounded(program_[converted].component, name(converted) + "[c]"));
  }

  void emit(const op::Transpose& transposition) {
    line("coopMatTranspose{}({}, {});", require_operations(), name(transposition.result),
         name(transposition.source));
    keep_rounded(transposition.result, program_[transposition.source].component);
  }

  void emit(const op::Reduce& reduction) {
    line("coopMatReduce{0}({1}, {2}, gl_CooperativeMatrixReduce{3}{0}, {4});", require_operations(),
         name(reduction.result), name(reduction.source),
         spell(reduction.mask, "Row", "Column", "RowAndColumn", "2x2"), reduction.function);
  }

  void emit(const op::PerElement& each) {
    std::string others;
    for (std::size_t i = 1; i < each.sources.size(); ++i) others += ", " + name(each.sources[i]);
    for (const Expr& extra : each.extras) others += ", " + component_text(extra);
    line("coopMatPerElement{}({}, {}, {}{});", require_operations(), name(each.result),
         name(each.sources[0]), each.function, others);
  }

  void emit(const op::PerComponent& each) {
    std::vector<std::string> components;
    components.reserve(each.sources.size());
    for (const MatrixId source : each.sources) components.push_back(name(source) + "[c]");
    const std::string result = name(each.result);
    if (!each.coordinates) {
      return line("for (int c = 0; c < {0}.length(); ++c) {0}[c] = {1}({2});", result,
                  each.function, fmt::join(components, ", "));
    }
    line("for (int c = 0; c < {}.length(); ++c) {{", result);
    line("uvec2 at = coopMatGetCoordinate{}({}, c);", require_operations(), name(each.sources[0]));
    line("{}[c] = {}(at.x, at.y, {});", result, each.function, fmt::join(components, ", "));
    line("}}");
  }

  template <class Setter>
  void emit_setter(const Setter& set, std::string_view function) {
    line("{} = {}NV({}, {});", set.result, function,
         set.source ? format_as(*set.source) : created(set.result), texts(set.values));
  }

  void emit(const op::SetLayout& set) {
    emit_setter(set,
                spell(set.field, "setTensorLayoutBlockSize", "setTensorLayoutDimension",
                      "setTensorLayoutStride", "sliceTensorLayout", "setTensorLayoutClampValue"));
  }

  void emit(const op::SetView& set) {
    emit_setter(set, spell(set.field, "setTensorViewDimensions", "setTensorViewStride",
                           "setTensorViewClip"));
  }

  template <class Access>
  std::string tensor_arguments(const Access& access) {
    return fmt::format("{}, {}, {}{}", access.array, text(access.element), access.layout,
                       access.view ? ", " + format_as(*access.view) : "");
  }

  void emit(const op::LoadTensor& load) {
    std::string decoders = load.decoder ? ", " + format_as(*load.decoder) : "";
    if (load.vector_width) decoders += fmt::format(", {}_x{}", *load.decoder, *load.vector_width);
    line("coopMatLoadTensorNV({}, {}{});", name(load.result), tensor_arguments(load), decoders);
  }

  void emit(const op::StoreTensor& store) {
    line("coopMatStoreTensorNV({}, {});", name(store.source), tensor_arguments(store));
  }

  void emit(const op::Barrier& barrier) {
    if (barrier.storage.empty()) {
      return line("controlBarrier({0}, {0}, gl_StorageSemanticsNone, gl_SemanticsRelaxed);",
                  spell(barrier.scope));
    }
    std::vector<std::string_view> storage;
    storage.reserve(barrier.storage.size());
    for (const Storage each : barrier.storage) {
      storage.push_back(spell(each, "gl_StorageSemanticsBuffer", "gl_StorageSemanticsShared"));
    }
    line("controlBarrier({0}, {0}, {1}, gl_SemanticsAcquireRelease);", spell(barrier.scope),
         fmt::join(storage, " | "));
  }

  void emit(const op::Invocations& each) { write_block(each.body); }

  void emit(const op::SetComponent& set) {
    const std::string index = text(set.index);
    line("{}[{}] = {};", name(set.matrix), index, component_text(set.value));
  }

  void emit(const op::SetEntry& set) {
    const std::string target = scalar_at(set.array, set.index);
    line("{{ precise {} value = {}; {} = value; }}", type_name(set.value.type), text(set.value),
         target);
  }

  std::set<std::uint32_t> dimensions_;
  std::vector<std::string> f64_conversions_;  // their declarations
};

}  // namespace

bool is_coherent(const Program& program, ArrayUse use) {
  const auto is_barrier = [](const Statement* statement) { return statement->as<op::Barrier>(); };
  return use.written && (use.read || std::ranges::any_of(all_statements(program.body), is_barrier));
}

Kernel lower_to_glsl(const Case& test, const DeviceInfo& device) {
  return GlslWriter(with_stand_ins(test), device).kernel();
}

}  // namespace coopref
