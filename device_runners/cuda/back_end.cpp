#include "device_runners/cuda/back_end.h"

#include <algorithm>
#include <map>
#include <set>

#include "device_runners/cuda/instructions.h"
#include "device_runners/cuda/routes.h"
#include "device_runners/source_writer.h"
#include "emulator/program/support.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

struct PreludeFile {
  std::string_view name, text;
};

constexpr PreludeFile prelude[] = {
#include "cuda_prelude.inc"
};

// A kernel gets these only if it uses them.
constexpr auto optional_files = name_list("tile", "routes", "bulk", "sparse", "wgmma", "mma_h");

// As in prelude/matrix.cuh: a scratch slot holds a wmma tile, a tensor map, and three matrices.
constexpr std::uint64_t staging_size = 4096 + 256;
constexpr std::uint64_t spill_alignment = 256;

/// The prelude's name for an enumerator.
template <NamedEnum E>
std::string identifier(E value) {
  std::string text(name_of(value));
  std::ranges::replace(text, '-', '_');
  return text;
}

std::string_view type_name(Type type) {
  using enum Type;
  constexpr std::array floats = {f64, f32, tf32, f16, bf16, e4m3, e5m2};  // of the prelude
  if (is_float(type) && std::ranges::count(floats, type) == 0)
    throw Unsupported(fmt::format("CUDA has no {}", type));
  return name_of(type);
}

class CudaWriter : private SourceWriter {
 public:
  CudaWriter(const Case& test, const DeviceInfo& device)
      : SourceWriter(test),
        device_(device),
        selection_(select_instructions(test, device.capabilities)) {}

  Kernel kernel() && {
    for (const Statement* statement : all_statements(program_.body)) {
      statement_ = statement;
      if (const auto* product = statement->as<op::MulAdd>()) choose_instruction(*product);
    }
    write_kernel();
    const std::string kernel = take_lines();

    std::uint64_t largest = 0;
    for (const auto& [type, home] : program_.matrices) {
      largest = std::max<std::uint64_t>(largest, type.size() * size_of(type.component));
    }
    const std::uint64_t spill_size = (largest / spill_alignment + 1) * spill_alignment;
    line("constexpr int workgroup_size = {}, spill_size = {};", test_.launch.workgroup_size(),
         spill_size);
    if (files_.contains("tile")) {
      line("constexpr int tile_room = {}, tiles_size = {};", selection_.tile_room,
           std::max(selection_.tiles_size, 1U));
    }
    for (std::size_t i = 0; i < specialization_words_.size(); ++i) {
      line("constexpr unsigned k{} = {}u;", i, specialization_words_[i]);
    }
    kernel_.source = take_lines();
    for (const auto& [file, text] : prelude) {
      if (files_.contains(file) || std::ranges::count(optional_files, file) == 0)
        kernel_.source += fmt::format("\n{}", text);
    }
    kernel_.source += "\n" + instructions_ + kernel;
    kernel_.entry_point = "kernel";
    kernel_.own_buffers = {runtime_constants()};
    kernel_.scratch_size =
        (staging_size + 3 * spill_size) * (test_.launch.subgroups + 1) * test_.launch.workgroups;
    kernel_.workgroups[0] = test_.launch.workgroups;
    kernel_.local_size[0] = test_.launch.workgroup_size();
    return std::move(kernel_);
  }

 private:
  const Selected& selected(const Statement* statement) const {
    static const Selected nothing;
    const auto found = selection_.statements.find(statement);
    return found == selection_.statements.end() ? nothing : found->second;
  }

  void choose_instruction(const op::MulAdd& product) {
    const MulAddRequest request = request_for(program_, product);
    const Form* listed = device_.capabilities.find_form(request, test_.launch);
    if (!listed) throw Unsupported(fmt::format("CUDA has no multiply-add {}", request));
    Form form = *listed;
    const std::string instruction = fmt::format("Instruction{}", calls_.size());
    std::string call = fmt::format("{}<{}>", form.path, instruction);
    // Each instruction of a chain would saturate, where only the last addition may.
    if (form.saturating && request.shape.k > form.shape.k) {
      form.saturating = false;
      call = fmt::format("mma_then_saturate<{}>", instruction);
    }
    calls_[&product] = call;
    const std::optional<MetadataStyle>& metadata = selected(statement_).metadata;
    if (const auto& shape = selected(statement_).wgmma) {
      files_.insert({"tile", "sparse", "wgmma"});
      instructions_ += wgmma_struct(instruction, form, *shape, metadata);
      return;
    }
    if (metadata) {
      files_.insert("sparse");
      instructions_ += sparse_mma_struct(instruction, form, *metadata);
      return;
    }

    std::map<MatrixId, MemoryLayout> layouts;
    for (const MatrixId id : {product.a, product.b, product.c, product.result}) {
      const auto layout = form.path == "wmma" ? fragment_layout(id, product) : std::nullopt;
      if (!layout) continue;
      layouts[id] = *layout;
      fragment_types_[id] = fmt::format("Fragments<{}::{}, {}, {}>", instruction,
                                        "ABC"[static_cast<int>(program_[id].use)],
                                        program_[id].rows, program_[id].columns);
    }
    const bool by_header = selected(statement_).takes(Via::mma_h);
    if (by_header) files_.insert("mma_h");
    instructions_ += (by_header ? header_wmma_struct : instruction_struct)(
        instruction, form, layouts[product.a], layouts[product.b]);
  }

  /// A matrix lives in wmma fragments, and is moved by wmma, if nothing else touches it. Those of
  /// A and B have one layout for life, which this gives.
  std::optional<MemoryLayout> fragment_layout(MatrixId id, const op::MulAdd& product) const {
    const bool accumulator = program_[id].use == Use::accumulator;
    std::optional<MemoryLayout> layout;
    bool fits = true;
    for (const Statement* statement : all_statements(program_.body)) {
      const auto matrices = parts_of(*statement).matrices;
      if (std::ranges::none_of(matrices, [&](const MatrixId* used) { return *used == id; }))
        continue;
      fits = fits && !selected(statement).route;
      if (const auto* load = statement->as<op::Load>()) {
        fits = fits && (accumulator || !layout || layout == load->layout);
        layout = load->layout;
      } else {
        fits = fits && (statement->as<op::MulAdd>() == &product ||
                        (accumulator && statement->as<op::Store>()));
      }
    }
    for_each_expression(program_, [&](const Expr& node) {
      if (node.kind == Expr::Kind::component || node.kind == Expr::Kind::length)
        fits = fits && node.index != id.index;
    });
    return fits ? std::optional(layout.value_or(MemoryLayout::row_major)) : std::nullopt;
  }

  std::string matrix_type(MatrixId id) const {
    if (fragment_types_.contains(id)) return fragment_types_.at(id);
    const MatrixType& type = program_[id];
    return fmt::format("Matrix<{}, {}, {}, {}, Use::{}>", type_name(type.component), type.scope,
                       type.rows, type.columns, type.use);
  }

  void write_kernel() {
    std::string parameters;
    ArrayId array;
    for (; array.index < program_.arrays.size(); ++array.index) {
      if (program_[array].storage == Storage::shared) continue;
      parameters += fmt::format("u8* {}, ", array);
      kernel_.bindings.push_back({.buffer = array.index});
    }
    kernel_.bindings.push_back({.buffer = array.index});
    line(
        "extern \"C\" __global__ __launch_bounds__(workgroup_size) void kernel({}const uint* "
        "constants, u8* scratch) {{",
        parameters);
    for (ArrayId id; id.index < program_.arrays.size(); ++id.index) {
      if (program_[id].storage == Storage::shared)
        line("__shared__ __align__(16) u8 {}[{}];", id, program_[id].size());
    }
    for (FunctionId id; id.index < program_.functions.size(); ++id.index) write_function(id);
    for (MatrixId id; id.index < program_.matrices.size(); ++id.index)
      line("{};", declaration(id, matrix_type(id)));
    for (LayoutId id; const auto& [rank, clamp_mode] : program_.layouts) {
      line("TensorLayout<{}, Clamp::{}> {};", rank, identifier(clamp_mode), LayoutId{id.index++});
    }
    for (ViewId id; const auto& [has_dimensions, permutation] : program_.views) {
      line("TensorView<{}, {}> {};", has_dimensions, fmt::join(permutation, ", "),
           ViewId{id.index++});
    }
    write_block(program_.body);
    line("}}");
  }

  void write_function(FunctionId id) {
    function_ = &program_[id];
    std::vector<std::string> parameters;
    if (function_->record) {
      parameters = {fmt::format("const {}* record, const uint* block, const uint* in_block",
                                type_name(function_->record->scalar))};
    } else {
      for (const Type type : function_->parameters) {
        parameters.push_back(fmt::format("{} x{}", type_name(type), parameters.size()));
      }
    }
    line("const auto {} = [&]({}) {{ return {}; }};", id, fmt::join(parameters, ", "),
         text(function_->body));
  }

  std::string scalar_at(ArrayId array, const Expr& index) {
    return fmt::format("(({}*){})[{}]", type_name(program_[array].scalar), array, text(index));
  }

  std::string text(const Expr& expr) override {
    using enum Expr::Kind;
    const std::string_view type = type_name(expr.type);
    switch (expr.kind) {
      case constant: {
        std::string low = word(expr);
        if (expr.type == Type::u32) return low;
        return fmt::format("from_words<{}>({}, {})", type, low,
                           expr.type == Type::f64 ? word(expr, 1) : "0u");
      }
      case binary:
        return fmt::format("op_{}({})", identifier(expr.op), texts(expr.operands));
      case negate:
        return fmt::format("op_negate({})", texts(expr.operands));
      case convert:
      case bitcast:
        return fmt::format("{}<{}>({})", expr.kind, type, texts(expr.operands));
      case select: {
        const std::array parts{text(expr.operands[0]), text(expr.operands[1]),
                               text(expr.operands[2])};
        return fmt::format("({} != 0u ? {} : {})", parts[0], parts[1], parts[2]);
      }
      case call:
        throw Unsupported("the CUDA back end has no approximate functions");
      case counter:
        return format_as(CounterId{expr.index});
      case workgroup_id:
        return "uint(blockIdx.x)";
      case subgroup_id:
        return "(threadIdx.x / 32u)";
      case length:
        return fmt::format("uint({}.length)", name({expr.index}));
      case invocation_id:
        return "uint(threadIdx.x)";
      case component:
        return fmt::format("{}.x[{}]", name({expr.index}), texts(expr.operands));
      case entry:
        return scalar_at({expr.index}, expr.operands[0]);
      case argument:
        return argument_name(expr);
      case record:
        return fmt::format("record[{}]", texts(expr.operands));
    }
    return {};
  }

  using SourceWriter::emit;
  std::string_view in_own_language(const OneLine& all) const override { return all.cuda; }
  void write(const Statement& statement) override {
    statement_ = &statement;
    std::visit([this](const auto& operation) { emit(operation); }, statement);
  }

  template <class Access>
  std::string address(const Access& access) {
    return fmt::format("{} + u64({}) * {}", access.array, text(access.element),
                       program_[access.array].entry_size());
  }

  /// `area` is the prelude's word for what the access covers, and `arguments` describe that.
  void emit_route(const Route& route, MatrixId matrix, std::string_view area,
                  std::string_view arguments, std::uint32_t rank = 0) {
    const RouteText made =
        route_text(route, fmt::format("Route{}", routes_++), program_[matrix].component, rank);
    instructions_ += made.structs;
    files_.insert({"tile", "routes"});
    if (route.copy == Via::bulk || route.copy == Via::tma) files_.insert("bulk");
    line("{0}({1}, {2}({1}, {3}){4});", made.function, name(matrix), area, arguments,
         route.tiled ? ", scratch" : "");
  }

  template <class Access>
  void emit_strided(std::string_view function, MatrixId matrix, const Access& access) {
    const std::string start = address(access);
    const std::string arguments =
        fmt::format("{}, u64({}) * {}, {}", start, text(access.stride),
                    program_[access.array].entry_size(), identifier(access.layout));
    if (const auto& route = selected(statement_).route)
      return emit_route(*route, matrix, "strided", arguments);
    line("{}({}, {}{});", function, name(matrix), arguments,
         fragment_types_.contains(matrix) ? ", scratch" : "");
  }

  void emit(const op::Load& load) { emit_strided("load", load.result, load); }
  void emit(const op::Store& store) { emit_strided("store", store.source, store); }

  /// `value` is an expression in the component index `c`, and in `row` and `column`.
  void assign(MatrixId result, std::string_view value) override {
    line("assign({}, [&](int c, uint row, uint column) {{ return {}; }});", name(result), value);
  }
  std::string component(MatrixId id) const { return name(id) + ".x[c]"; }
  std::string components(const std::vector<MatrixId>& ids) const {
    std::string list;
    for (const MatrixId id : ids) list += (list.empty() ? "" : ", ") + component(id);
    return list;
  }

  void emit(const op::Fill& fill) { assign(fill.result, text(fill.value)); }

  void emit(const op::MulAdd& product) {
    line("{}({}, {}, {}, {}, scratch{});", calls_.at(&product), name(product.result),
         name(product.a), name(product.b), name(product.c),
         product.sparsity ? ", " + text(*product.sparsity) : "");
  }

  void emit(const op::Convert& conversion) {
    line("convert_matrix<{}>({}, {}, scratch);", conversion.saturating, name(conversion.result),
         name(conversion.source));
  }

  void emit(const op::Transpose& transposition) {
    line("transpose({}, {}, scratch);", name(transposition.result), name(transposition.source));
  }

  void emit(const op::Reduce& reduction) {
    line("reduce<Mask::{}>({}, {}, {}, scratch);",
         reduction.mask == ReduceMask::two_by_two ? "two_by_two" : identifier(reduction.mask),
         name(reduction.result), name(reduction.source), reduction.function);
  }

  void emit(const op::PerElement& each) {
    assign(each.result,
           fmt::format("{}(row, column, {}{}{})", each.function, components(each.sources),
                       each.extras.empty() ? "" : ", ", texts(each.extras)));
  }

  void emit(const op::PerComponent& each) {
    assign(each.result,
           fmt::format("{}({}{})", each.function, each.coordinates ? "row, column, " : "",
                       components(each.sources)));
  }

  template <class Setter>
  void emit_setter(const Setter& set) {
    line("{} = {}.with_{}({{{}}});", set.result,
         set.source ? format_as(*set.source) : fmt::format("decltype({})()", set.result),
         identifier(set.field), texts(set.values));
  }

  void emit(const op::SetLayout& set) { emit_setter(set); }
  void emit(const op::SetView& set) { emit_setter(set); }

  template <class Access>
  std::string tensor_arguments(const Access& access) {
    return fmt::format("{}, {}, {}", address(access), access.layout,
                       access.view ? format_as(*access.view) : "NoView()");
  }

  template <class Access>
  void emit_tensor(std::string_view function, MatrixId matrix, const Access& access) {
    const std::string arguments = tensor_arguments(access);
    if (const auto& route = selected(statement_).route)
      return emit_route(*route, matrix, "sliced", arguments, program_[access.layout].rank);
    line("{}({}, {});", function, name(matrix), arguments);
  }

  // A device may pass over the vector decoder, and this one does.
  void emit(const op::LoadTensor& load) {
    if (!load.decoder) return emit_tensor("load_tensor", load.result, load);
    const Record& record = *program_[*load.decoder].record;
    line("decode_tensor<{}, {}>({}, {}, {});", type_name(record.scalar), record.length,
         name(load.result), tensor_arguments(load), *load.decoder);
  }

  void emit(const op::StoreTensor& store) { emit_tensor("store_tensor", store.source, store); }

  void emit(const op::Barrier& barrier) { line("barrier<{}>();", barrier.scope); }

  void emit(const op::Invocations& each) {
    write_block(each.body);
    line("__syncwarp();");  // matrix instructions need the lanes together again
  }

  void emit(const op::SetComponent& set) {
    const std::string index = text(set.index);
    line("{}.x[{}] = {};", name(set.matrix), index, text(set.value));
  }

  void emit(const op::SetEntry& set) {
    const std::string target = scalar_at(set.array, set.index);
    line("{} = {};", target, text(set.value));
  }

  const DeviceInfo& device_;
  const Selection selection_;
  const Statement* statement_ = nullptr;  // the one being written
  std::set<std::string_view> files_;      // the optional ones that are used
  std::uint32_t routes_ = 0;
  Kernel kernel_;
  std::string instructions_;
  std::map<const op::MulAdd*, std::string> calls_;
  std::map<MatrixId, std::string> fragment_types_;
};

}  // namespace

Kernel lower_to_cuda(const Case& test, const DeviceInfo& device) {
  return CudaWriter(test, device).kernel();
}

}  // namespace coopref
