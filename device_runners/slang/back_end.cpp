#include "device_runners/slang/back_end.h"

#include <algorithm>

#include "device_runners/slang/slang_accesses.h"
#include "device_runners/vulkan/float_controls.h"
#include "device_runners/vulkan/stand_ins.h"
#include "emulator/program/support.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

class SlangWriter : private SlangAccesses {
 public:
  SlangWriter(const Case& test, const DeviceInfo& device) : SlangAccesses(test, device) {}

  Kernel kernel() && {
    // The specialization constants are only known once all else is written.
    const auto parameters = write_arrays();
    for (MatrixId id; id.index < program_.matrices.size(); ++id.index)
      line("typealias {} = CoopMat<{}>;", matrix_type(id), matrix_arguments(program_[id]));
    line("static uint workgroup_id, subgroup_id, invocation_id;");
    for (FunctionId id; id.index < program_.functions.size(); ++id.index) write_function(id);
    write_body();
    write_entry_point(parameters);
    const std::string definitions = take_lines();
    line("using namespace linalg;");
    write_constants();
    return finish(take_lines() + definitions);
  }

 private:
  void write_constants() {
    for (std::size_t i = 0; i < specialization_words_.size(); ++i) {
      const std::uint32_t value = specialization_words_[i];
      if (is_for_cuda()) {
        line("static const uint k{} = {}u;", i, value);
      } else {
        line("[vk::constant_id({})] const uint k{} = {}u;  // set to {}", specialize(value), i,
             wrong_default(value), value);
      }
    }
  }

  void write_function(FunctionId id) {
    function_ = &program_[id];
    std::vector<std::string> parameters;
    if (const auto& record = function_->record) {
      line("struct Record_{} {{ {} scalars[{}]; }};", id, type_name(record->scalar),
           record->length);
      parameters.push_back(fmt::format("Record_{0}* record, uint block[{1}], uint in_block[{1}]",
                                       id, function_->parameters.size() / 2));
    } else {
      for (const Type type : function_->parameters)
        parameters.push_back(fmt::format("{} x{}", type_name(type), parameters.size()));
    }
    line("{} {}({}) {{", type_name(function_->body.type), id, fmt::join(parameters, ", "));
    line("return {};", text(function_->body));
    line("}}");
  }

  std::vector<MatrixId> at_home(MatrixPlacement home) const {
    std::vector<MatrixId> ids;
    for (MatrixId id; id.index < program_.matrices.size(); ++id.index) {
      if (program_.matrices[id.index].home == home) ids.push_back(id);
    }
    return ids;
  }

  void declare(MatrixPlacement home, std::string_view qualifier = "") {
    for (const MatrixId id : at_home(home))
      line("{};", declaration(id, matrix_type(id), qualifier));
  }

  void write_body() {
    declare(MatrixPlacement::global, "static ");
    std::vector<std::string> parameters;
    for (const MatrixId id : at_home(MatrixPlacement::parameter))
      parameters.push_back(declaration(id, matrix_type(id), "inout "));
    line("void body({}) {{", fmt::join(parameters, ", "));
    for (const MatrixPlacement home :
         {MatrixPlacement::local, MatrixPlacement::array, MatrixPlacement::member})
      declare(home);
    write_layouts_and_views();
    write_block(program_.body);
    line("}}");
  }

  void write_entry_point(const std::vector<std::pair<std::string, std::string>>& buffers) {
    std::string parameters;
    for (const auto& [type, name] : buffers)
      parameters += fmt::format("uniform {} given_{}, ", type, name);
    if (is_for_cuda()) parameters += "uniform uint* scratch, ";  // the runner always passes one
    // Slang would rename a CUDA kernel that is called main.
    kernel_.entry_point = is_for_cuda() ? "run_case" : "main";
    line(R"([shader("compute")] [numthreads({}, 1, 1)])", test_.launch.workgroup_size());
    line("void {}({}uint3 group : SV_GroupID, uint index : SV_GroupIndex) {{", kernel_.entry_point,
         parameters);
    for (const auto& [type, name] : buffers) line("{0} = given_{0};", name);
    for (const std::string& mode : vulkan::float_control_instructions(device_.dialect))
      line("spirv_asm {{ {} }};", mode);
    line("workgroup_id = group.x;");
    if (is_for_cuda()) {
      line("subgroup_id = index / {}u;", test_.launch.subgroup_size);
      line("invocation_id = index;");
    } else {
      line("subgroup_id = WaveGetWaveIndex();");
      line("invocation_id = subgroup_id * WaveGetLaneCount() + WaveGetLaneIndex();");
    }
    declare(MatrixPlacement::parameter);
    line("body({});", fmt::join(at_home(MatrixPlacement::parameter), ", "));
    line("}}");
  }

  using SlangAccesses::emit;
  using SourceWriter::emit;
  std::string_view in_own_language(const OneLine& all) const override { return all.slang; }
  void write(const Statement& statement) override {
    if (program_.maintenance1 && feature_of_operation(program_, statement))
      throw Unsupported("Slang has no operations of maintenance1");
    std::visit(
        [&](const auto& operation) {
          if constexpr (requires { emit(operation); }) {
            emit(operation);
          } else {
            throw Unsupported(fmt::format("{} is not spelt in Slang", operation.name));
          }
        },
        statement);
  }

  void emit(const op::Fill& fill) {
    line("{} = {}({});", name(fill.result), matrix_type(fill.result), text(fill.value));
  }

  void emit(const op::MulAdd& product) {
    if (product.sparsity) throw Unsupported("Slang has no sparse multiply-add");
    line("{} = coopMatMulAdd<{}, {}>({}, {}, {});", name(product.result),
         type_name(program_[product.result].component), product.saturating, name(product.a),
         name(product.b), name(product.c));
  }

  void emit(const op::Convert& conversion) {
    const MatrixType &from = program_[conversion.source], &to = program_[conversion.result];
    const std::string result = name(conversion.result), source = name(conversion.source);
    if (from == to) return line("{} = {};", result, source);
    if (conversion.saturating) {
      write_saturating(conversion);
    } else if (from.component == to.component) {
      line("{} = {}.convertUse<CoopMatMatrixUse.Matrix{}>();", result, source,
           spell(to.use, "A", "B", "Accumulator"));
    } else {
      line("{} = {}({});", result, matrix_type(conversion.result), source);
    }
    if (!needs_rounding(conversion.result, from.component)) return;
    write_for_each_component(conversion.result, rounded(to.component, result + "[c]"));
  }

  /// CoopMat has no such conversion, so this is SPIR-V's own.
  void write_saturating(const op::Convert& conversion) {
    const MatrixType &from = program_[conversion.source], &to = program_[conversion.result];
    line("{{");
    line("let source = {};", name(conversion.source));
    line("{} = spirv_asm {{", name(conversion.result));
    if (from.use != to.use) {
      line("OpCapability CooperativeMatrixConversionsNV;");
      line("OpExtension \"SPV_NV_cooperative_matrix2\";");
    }
    line("%saturated:$${} = {} $source;", matrix_type(conversion.result),
         is_float(from.component)            ? "OpFConvert"
         : is_signed_integer(from.component) ? "OpConvertSToF"
                                             : "OpConvertUToF");
    line("OpDecorate %saturated SaturatedToLargestFloat8NormalConversionEXT;");
    line("result:$${} = OpCopyObject %saturated;", matrix_type(conversion.result));
    line("}};");
    line("}}");
  }

  void write_for_each_component(MatrixId matrix, const std::string& value) {
    line("for (int c = 0; c < {0}.getCount(); ++c) {0}[c] = {1};", name(matrix), value);
  }

  void emit(const op::Transpose& transposition) {
    line("{} = {}.Transpose();", name(transposition.result), name(transposition.source));
  }

  void emit(const op::Reduce& reduction) {
    const MatrixType& type = program_[reduction.result];
    const std::uint32_t rows = type.rows, columns = type.columns;
    const std::array methods = {fmt::format("Row<{}>", columns), fmt::format("Column<{}>", rows),
                                fmt::format("RowAndColumn<{}, {}>", rows, columns),
                                std::string("2x2")};
    line("{} = {}.Reduce{}({});", name(reduction.result), name(reduction.source),
         methods[static_cast<int>(reduction.mask)], reduction.function);
  }

  /// The extras reach the function as what a lambda captures.
  void emit(const op::PerElement& each) {
    std::vector<std::string> sources;
    sources.reserve(each.sources.size());
    std::string parameters = "uint row, uint column", arguments = "row, column";
    for (const MatrixId source : each.sources) {
      parameters += fmt::format(", {} x{}", type_name(program_[source].component), sources.size());
      arguments += fmt::format(", x{}", sources.size());
      sources.push_back(name(source));
    }
    const std::string object =
        sources.size() == 1 ? sources[0] : fmt::format("makeTuple({})", fmt::join(sources, ", "));
    if (each.extras.empty())
      return line("{} = {}.MapElement({});", name(each.result), object, each.function);
    line("{{");
    for (std::size_t i = 0; i < each.extras.size(); ++i) {
      line("let extra{} = {};", i, text(each.extras[i]));
      arguments += fmt::format(", extra{}", i);
    }
    line("{} = {}.MapElement(({}) => {}({}));", name(each.result), object, parameters,
         each.function, arguments);
    line("}}");
  }

  void emit(const op::PerComponent& each) {
    std::vector<std::string> components;
    components.reserve(each.sources.size());
    for (const MatrixId source : each.sources) components.push_back(name(source) + "[c]");
    write_for_each_component(each.result,
                             fmt::format("{}({})", each.function, fmt::join(components, ", ")));
  }

  void emit(const op::Barrier& barrier) {
    const bool orders_buffers = std::ranges::count(barrier.storage, Storage::buffer) > 0;
    line("{}MemoryBarrierWith{}Sync();", orders_buffers ? "All" : "Group",
         spell(barrier.scope, "Wave", "Group"));
  }

  void emit(const op::Invocations& each) { write_block(each.body); }

  void emit(const op::SetComponent& set) {
    const std::string index = text(set.index);
    line("{}[int({})] = {};", name(set.matrix), index, text(set.value));
  }

  void emit(const op::SetEntry& set) { write_entry(set.array, set.index, set.value); }
};

void require_spelling_for_cuda(const Case& test, const DeviceInfo& device) {
  if (const auto reason = why_unsupported(test, listed_for_slang(device.capabilities, Api::cuda)))
    throw Unsupported("Slang on CUDA: " + *reason);
  bool shows_lanes = false;
  for_each_expression(test.program,
                      [&](const Expr& node) { shows_lanes |= node.kind == Expr::Kind::length; });
  if (shows_lanes) throw Unsupported("Slang on CUDA has a lane layout that no profile states");
  // Slang refuses both on purpose, with a message that says so.
  for (const Statement* statement : all_statements(test.program.body)) {
    const auto* store = statement->as<op::Store>();
    if (!store) continue;
    const Array& array = test.program[store->array];
    if (size_of(test.program[store->source].component) == 1)
      throw Unsupported("Slang on CUDA stores no matrix of 8-bit components");
    if (array.storage == Storage::shared && array.width > 1)
      throw Unsupported("Slang on CUDA stores no matrix in a shared array of vectors");
  }
}

}  // namespace

Capabilities listed_for_slang(Capabilities listed, Api api) {
  std::erase_if(listed.features, [&](Feature feature) {
    return takes_cuda(api) || is_of_maintenance1(feature) || feature == Feature::decode_vector;
  });
  if (!takes_cuda(api)) return listed;
  listed.sparse_forms.clear();
  // Slang's prelude for CUDA has this one shape, which wmma has too.
  std::erase_if(listed.forms, [](const Form& form) {
    return form.path != "wmma" || form.shape != Shape{16, 16, 16};
  });
  for (Form& form : listed.forms) form.flexible = false;
  return listed;
}

Kernel lower_to_slang(const Case& test, const DeviceInfo& device) {
  if (takes_cuda(device.id.api)) require_spelling_for_cuda(test, device);
  return SlangWriter(with_stand_ins(test), device).kernel();
}

}  // namespace coopref
