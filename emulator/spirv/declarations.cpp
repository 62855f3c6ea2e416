// The module's header, types, constants and global variables.
#include <algorithm>
#include <set>

#include "emulator/spirv/builder.h"
#include "emulator/spirv/host_values.h"
#include "emulator/spirv/types.h"
#include "emulator/spirv/variables.h"

namespace coopref::spirv {
namespace {

using spv::Decoration;

std::optional<Feature> feature_of(spv::Capability capability) {
  using enum spv::Capability;
  switch (capability) {
    case CooperativeMatrixReductionsNV:
      return Feature::reductions;
    case CooperativeMatrixConversionsNV:
      return Feature::conversions;
    case CooperativeMatrixPerElementOperationsNV:
      return Feature::per_element_operations;
    case CooperativeMatrixTensorAddressingNV:
    case TensorAddressingNV:
      return Feature::tensor_addressing;
    case CooperativeMatrixBlockLoadsNV:
      return Feature::block_loads;
    case CooperativeMatrixDecodeVectorNV:
      return Feature::decode_vector;
    case CooperativeMatrixConversionsEXT:
      return Feature::ext_conversions;
    case CooperativeMatrixGetCoordinateEXT:
      return Feature::ext_get_coordinate;
    default:
      return std::nullopt;
  }
}

class Declarations {
 public:
  explicit Declarations(Builder& builder)
      : b_(builder), module_(builder.module), unused_(builder.dispatch.constants) {}

  void lower() {
    choose_entry_point();
    for (const Instruction& in : module_.instructions()) {
      if (in.opcode == Op::OpFunction) break;
      b_.begin(in);
      declare(in);
    }
    b_.begin(*entry_);
    choose_launch();
    declare_built_ins(b_);
    for (const auto& [name, text] : unused_) {
      // Hosts pass the same ids to many shaders, but a name that matches nothing is a slip.
      if (name.empty() || name.find_first_not_of("0123456789") != name.npos) {
        throw InvalidInput(fmt::format("the module has no specialization constant {:?}", name));
      }
      b_.summary.warnings.push_back(
          fmt::format("the module has no specialization constant {}", name));
    }
  }

 private:
  void choose_entry_point() {
    const std::string& wanted = b_.dispatch.entry_point;
    std::vector<std::string> names;
    for (const Instruction& in : module_.instructions()) {
      if (in.opcode != Op::OpEntryPoint ||
          static_cast<spv::ExecutionModel>(in[0]) != spv::ExecutionModel::GLCompute) {
        continue;
      }
      if (names.emplace_back(in.text(2)) == wanted || wanted.empty()) entry_ = &in;
    }
    if (names.empty()) throw Unsupported("the module has no compute entry point");
    if (!entry_ || (wanted.empty() && names.size() > 1)) {
      throw InvalidInput(fmt::format("name one of the entry points: {}", fmt::join(names, ", ")));
    }
    b_.entry_point = entry_;
    b_.summary.entry_point = entry_->text(2);
  }

  void declare(const Instruction& in) {
    switch (in.opcode) {
      case Op::OpCapability:
        return require(feature_of(static_cast<spv::Capability>(in[0])));
      case Op::OpMemoryModel:
        b_.program.glsl450 = static_cast<spv::MemoryModel>(in[1]) != spv::MemoryModel::Vulkan;
        return;
      case Op::OpExecutionMode:
      case Op::OpExecutionModeId:
        if (in[0] == (*entry_)[1]) set_mode(in);
        return;
      case Op::OpDecorate:
        if (static_cast<Decoration>(in[1]) == Decoration::BuiltIn &&
            static_cast<spv::BuiltIn>(in[2]) == spv::BuiltIn::WorkgroupSize) {
          size_constant_ = in[0];
        }
        return;
      case Op::OpExtension:
      case Op::OpExtInstImport:
      case Op::OpEntryPoint:
      case Op::OpString:
      case Op::OpSource:
      case Op::OpSourceContinued:
      case Op::OpSourceExtension:
      case Op::OpModuleProcessed:
      case Op::OpName:
      case Op::OpMemberName:
      case Op::OpMemberDecorate:
      case Op::OpDecorateId:
      case Op::OpDecorateString:
      case Op::OpMemberDecorateString:
        return;
      case Op::OpVariable:
        return declare_global(b_, in);
      case Op::OpTypeCooperativeMatrixKHR:
        return declare_matrix(in);
      default:
        if (!declare_type(b_, in)) b_.fold([&] { declare_constant(in); });
    }
  }

  void require(std::optional<Feature> feature) {
    const Capabilities& listed = b_.profile.capabilities;
    if (!feature || listed.has(*feature)) return;
    // Both extensions give reductions and per-element operations the same capabilities.
    if (feature != Feature::conversions && listed.has(in_maintenance1(*feature))) return;
    b_.report(Breach{Rule::unlisted_feature, fmt::format("the profile {} lacks the feature {}",
                                                         b_.profile.name, *feature)});
  }

  void set_mode(const Instruction& in) {
    using enum spv::ExecutionMode;
    const auto mode = static_cast<spv::ExecutionMode>(in[1]);
    if (mode == LocalSize || mode == LocalSizeId) size_mode_ = &in;
    if (mode >= DenormPreserve && mode <= RoundingModeRTZ)
      b_.float_controls.insert(fmt::format("{} {}", spv::ExecutionModeToString(mode), in[2]));
    if (mode == DenormPreserve || mode == DenormFlushToZero) {
      b_.float_modes[in[2]].flush = mode == DenormFlushToZero;
    }
    if (mode == RoundingModeRTZ) {
      if (in[2] == 64) b_.lacks("rounding of f64 toward zero");
      b_.float_modes[in[2]].rounding = Rounding::toward_zero;
    }
  }

  /// The id of the constant that gives an axis of the local size, or 0 if a literal does.
  Id size_id(std::size_t axis) const {
    if (size_constant_ != 0) {
      const Instruction& composite = module_.definition(size_constant_);
      if (composite.opcode == Op::OpSpecConstantOp || composite.operands.empty())
        module_.lacks(composite, "a local size that is not a list of constants");
      return composite[std::min(axis, composite.operands.size() - 1)];
    }
    if (!size_mode_) throw InvalidInput("invalid SPIR-V: the entry point has no local size");
    return size_mode_->opcode == Op::OpExecutionModeId ? (*size_mode_)[2 + axis] : 0;
  }

  std::optional<std::string> given_value(Id id, std::uint32_t spec_id) {
    std::optional<std::string> text;
    std::vector<std::string> keys = module_.all_names(id);
    keys.insert(keys.begin(), std::to_string(spec_id));
    for (const std::string& key : keys) {
      const auto found = b_.dispatch.constants.find(key);
      if (key.empty() || found == b_.dispatch.constants.end()) continue;
      unused_.erase(key);
      if (text && text != found->second) {
        throw InvalidInput(fmt::format(
            "specialization constant {} has one value by its id, and another as {}", spec_id, key));
      }
      text = found->second;
    }
    for (std::size_t axis = 0; b_.dispatch.local_size && axis < 3; ++axis) {
      if (!text && module_.decoration(size_id(axis), Decoration::SpecId) == spec_id) {
        text = std::to_string((*b_.dispatch.local_size)[axis]);
      }
    }
    return text;
  }

  /// Several constants may have one SpecId, and a name given for any of them sets them all.
  Bits specialize(Id id, const DataType& type, Bits fallback) {
    const auto spec_id = module_.decoration(id, Decoration::SpecId);
    if (!spec_id) return fallback;
    for (const Instruction& in : module_.instructions()) {
      if (in.opcode == Op::OpFunction) break;
      if (in.opcode != Op::OpDecorate || static_cast<Decoration>(in[1]) != Decoration::SpecId ||
          in[2] != *spec_id) {
        continue;
      }
      if (const auto text = given_value(in[0], *spec_id)) {
        const std::string name = fmt::format("specialization constant {}", *spec_id);
        fallback = parse_value(type, name, *text);
        b_.summary.specialized[*spec_id] = {fallback, static_cast<std::uint32_t>(type.size)};
      }
    }
    return fallback;
  }

  void declare_constant(const Instruction& in) {
    const auto scalar = [&](Bits bits) {
      const DataType& type = b_.type(in.type);
      // A narrow signed literal comes extended to its word.
      bits &= ~Bits{0} >> (64 - type.width);
      b_.alias(in.result, b_.constant(type, specialize(in.result, type, bits)));
    };
    Instruction same = in;
    switch (in.opcode) {
      case Op::OpConstantTrue:
      case Op::OpSpecConstantTrue:
        return scalar(1);
      case Op::OpConstantFalse:
      case Op::OpSpecConstantFalse:
        return scalar(0);
      case Op::OpConstant:
      case Op::OpSpecConstant:
        return scalar(in[0] | (in.operands.size() > 1 ? Bits{in[1]} << 32 : 0));
      case Op::OpConstantNull:
        return b_.alias(in.result, b_.constant(b_.type(in.type), 0));
      case Op::OpConstantComposite:
      case Op::OpSpecConstantComposite:
        same.opcode = Op::OpCompositeConstruct;
        break;
      case Op::OpConstantCompositeReplicateEXT:
      case Op::OpSpecConstantCompositeReplicateEXT:
        same.opcode = Op::OpCompositeConstructReplicateEXT;
        break;
      case Op::OpSpecConstantOp:
        same.opcode = static_cast<Op>(in[0]);
        same.operands = in.operands.subspan(1);
        break;
      default:
        break;
    }
    b_.lower(same);
    b_.begin(in);
  }

  void declare_matrix(const Instruction& in) {
    // Its lane layout needs the launch, whose constants glslang may declare after it.
    choose_launch();
    declare_matrix_type(b_, in);
  }

  std::uint32_t size_of_axis(std::size_t axis) {
    const Id id = size_id(axis);
    if (id == 0) return (*size_mode_)[2 + axis];
    const Instruction& in = module_.definition(id);
    if (in.opcode == Op::OpConstant || in.opcode == Op::OpSpecConstant) {
      return static_cast<std::uint32_t>(specialize(id, integer_type(32, false), in[0]));
    }
    if (in.site > b_.instruction().site && &b_.instruction() != entry_) {
      b_.lacks("a local size that is computed after a matrix type");
    }
    return b_.literal(id);
  }

  void choose_launch() {
    simt::Program& program = b_.program;
    if (program.invocations() != 0) return;
    constexpr std::uint32_t most = 1 << 12;
    double total = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      total *= program.local_size[axis] = size_of_axis(axis);
    }
    if (total == 0 || total > most) {
      throw InvalidInput(fmt::format("the local size {} must come to between 1 and {} invocations",
                                     fmt::join(program.local_size, ","), most));
    }
    if (b_.dispatch.local_size.value_or(program.local_size) != program.local_size) {
      throw InvalidInput(
          fmt::format("the module fixes its local size at {}", fmt::join(program.local_size, ",")));
    }
    const auto& offered = b_.profile.capabilities.subgroup_sizes;
    const std::uint32_t size = b_.dispatch.subgroup_size.value_or(
        std::ranges::count(offered, 32) > 0 ? 32 : offered.front());
    if (!std::has_single_bit(size) || size > simt::max_lanes) {
      throw InvalidInput(
          fmt::format("a subgroup size is a power of two up to {}, not {}", simt::max_lanes, size));
    }
    program.launch = {1, (program.invocations() + size - 1) / size, size};
  }

  Builder& b_;
  const Module& module_;
  ShaderValues unused_;
  const Instruction* entry_ = nullptr;
  const Instruction* size_mode_ = nullptr;
  Id size_constant_ = 0;  // it overrides the execution mode
};

}  // namespace

void lower_declarations(Builder& builder) { Declarations(builder).lower(); }

}  // namespace coopref::spirv
