#include "device_runners/vulkan/module_needs.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "emulator/spirv/validate.h"

namespace coopref::vulkan {
namespace {

using spirv::Instruction;
using spirv::Module;
using spv::Op;

[[noreturn]] void lacks(std::string_view what) {
  throw MissingSupport(fmt::format("the shader needs {}, which the device does not offer", what));
}

/// The choice for a width of 16, 32 or 64 bits.
bool by_width(std::uint32_t width, VkBool32 half, VkBool32 single, VkBool32 twice) {
  return width == 16 ? half : width == 32 ? single : width == 64 && twice;
}

/// Nothing for a capability whose feature the runner never enables.
std::optional<bool> offers(const DeviceSupport& device, spv::Capability capability) {
  using enum spv::Capability;
  const DeviceFeatures& f = device.features;
  const VkPhysicalDeviceFeatures& core = f.all.features;
  const auto subgroups = [&](VkSubgroupFeatureFlags bit) {
    return (device.v11.subgroupSupportedOperations & bit) != 0;
  };
  const auto& add = f.atomic_float;
  const auto& more = f.atomic_float2;
  // clang-format off
  switch (capability) {
    // Every device of Vulkan 1.3 has these.
    case Matrix: case Shader: case DeviceGroup: case ShaderNonUniform: case GroupNonUniform:
    // What uses these is checked width by width.
    case DenormPreserve: case DenormFlushToZero: case SignedZeroInfNanPreserve:
    case RoundingModeRTE: case RoundingModeRTZ: return true;

    case VulkanMemoryModel: return f.v12.vulkanMemoryModel;
    case VulkanMemoryModelDeviceScope: return f.v12.vulkanMemoryModelDeviceScope;
    case PhysicalStorageBufferAddresses: return f.v12.bufferDeviceAddress;
    case DotProduct: case DotProductInputAll: case DotProductInput4x8Bit:
    case DotProductInput4x8BitPacked: return f.v13.shaderIntegerDotProduct;

    case Float16: return f.v12.shaderFloat16;
    case Float64: return core.shaderFloat64;
    case Int8: return f.v12.shaderInt8;
    case Int16: return core.shaderInt16;
    case Int64: return core.shaderInt64;
    case BFloat16TypeKHR: return f.bfloat16.shaderBFloat16Type;
    case BFloat16DotProductKHR: return f.bfloat16.shaderBFloat16DotProduct;
    case Float8EXT: return f.float8.shaderFloat8;
    case LongVectorEXT: return f.long_vector.longVector;

    case StorageBuffer8BitAccess: return f.v12.storageBuffer8BitAccess;
    case UniformAndStorageBuffer8BitAccess: return f.v12.uniformAndStorageBuffer8BitAccess;
    case StoragePushConstant8: return f.v12.storagePushConstant8;
    case StorageBuffer16BitAccess: return f.v11.storageBuffer16BitAccess;
    case UniformAndStorageBuffer16BitAccess: return f.v11.uniformAndStorageBuffer16BitAccess;
    case StoragePushConstant16: return f.v11.storagePushConstant16;
    case VariablePointers: return f.v11.variablePointers;
    case VariablePointersStorageBuffer: return f.v11.variablePointersStorageBuffer;
    case WorkgroupMemoryExplicitLayoutKHR: return f.explicit_layout.workgroupMemoryExplicitLayout;
    case WorkgroupMemoryExplicitLayout8BitAccessKHR:
      return f.explicit_layout.workgroupMemoryExplicitLayout8BitAccess;
    case WorkgroupMemoryExplicitLayout16BitAccessKHR:
      return f.explicit_layout.workgroupMemoryExplicitLayout16BitAccess;

    case Int64Atomics: return f.v12.shaderBufferInt64Atomics || f.v12.shaderSharedInt64Atomics;
    case AtomicFloat16AddEXT:
      return more.shaderBufferFloat16AtomicAdd || more.shaderSharedFloat16AtomicAdd;
    case AtomicFloat32AddEXT:
      return add.shaderBufferFloat32AtomicAdd || add.shaderSharedFloat32AtomicAdd;
    case AtomicFloat64AddEXT:
      return add.shaderBufferFloat64AtomicAdd || add.shaderSharedFloat64AtomicAdd;
    case AtomicFloat16MinMaxEXT:
      return more.shaderBufferFloat16AtomicMinMax || more.shaderSharedFloat16AtomicMinMax;
    case AtomicFloat32MinMaxEXT:
      return more.shaderBufferFloat32AtomicMinMax || more.shaderSharedFloat32AtomicMinMax;
    case AtomicFloat64MinMaxEXT:
      return more.shaderBufferFloat64AtomicMinMax || more.shaderSharedFloat64AtomicMinMax;

    case GroupNonUniformVote: return subgroups(VK_SUBGROUP_FEATURE_VOTE_BIT);
    case GroupNonUniformArithmetic: return subgroups(VK_SUBGROUP_FEATURE_ARITHMETIC_BIT);
    case GroupNonUniformBallot: return subgroups(VK_SUBGROUP_FEATURE_BALLOT_BIT);
    case GroupNonUniformShuffle: return subgroups(VK_SUBGROUP_FEATURE_SHUFFLE_BIT);
    case GroupNonUniformShuffleRelative: return subgroups(VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT);
    case GroupNonUniformClustered: return subgroups(VK_SUBGROUP_FEATURE_CLUSTERED_BIT);
    case GroupNonUniformQuad: return subgroups(VK_SUBGROUP_FEATURE_QUAD_BIT);
    case GroupNonUniformRotateKHR: return f.rotate.shaderSubgroupRotate;

    case ExpectAssumeKHR: return f.expect_assume.shaderExpectAssume;
    case ReplicatedCompositesEXT: return f.replicated.shaderReplicatedComposites;
    // Its flags can ask to keep zeros' signs, infinities and NaNs, in any width (VUID 09559-09564).
    case FloatControls2:
      return f.float_controls2.shaderFloatControls2 &&
             device.v12.shaderSignedZeroInfNanPreserveFloat32 &&
             (device.v12.shaderSignedZeroInfNanPreserveFloat16 || !f.v12.shaderFloat16) &&
             (device.v12.shaderSignedZeroInfNanPreserveFloat64 || !core.shaderFloat64);

    case CooperativeMatrixKHR: return f.matrix.cooperativeMatrix;
    case BFloat16CooperativeMatrixKHR: return f.bfloat16.shaderBFloat16CooperativeMatrix;
    case Float8CooperativeMatrixEXT: return f.float8.shaderFloat8CooperativeMatrix;
    // These two have one number in both extensions, and either feature enables them.
    case CooperativeMatrixReductionsEXT:
      return f.matrix2.cooperativeMatrixReductions || f.maintenance1.cooperativeMatrixReductions;
    case CooperativeMatrixPerElementOperationsEXT:
      return f.matrix2.cooperativeMatrixPerElementOperations ||
             f.maintenance1.cooperativeMatrixPerElementOperations;
    case CooperativeMatrixConversionsEXT: return f.maintenance1.cooperativeMatrixConversions;
    case CooperativeMatrixGetCoordinateEXT: return f.maintenance1.cooperativeMatrixGetCoordinate;
    case CooperativeMatrixConversionsNV: return f.matrix2.cooperativeMatrixConversions;
    case TensorAddressingNV:
    case CooperativeMatrixTensorAddressingNV: return f.matrix2.cooperativeMatrixTensorAddressing;
    case CooperativeMatrixBlockLoadsNV: return f.matrix2.cooperativeMatrixBlockLoads;
    case CooperativeMatrixDecodeVectorNV: return f.decode_vector.cooperativeMatrixDecodeVector;
    case CooperativeVectorNV: return f.vector.cooperativeVector;
    case CooperativeVectorTrainingNV: return f.vector.cooperativeVectorTraining;
    default: return std::nullopt;
  }
  // clang-format on
}

/// The Vulkan extension that a SPIR-V extension needs, or "" where Vulkan 1.3 has it.
std::optional<std::string_view> vulkan_extension(std::string_view name) {
  static const std::map<std::string_view, std::string_view> all = {
      {"SPV_EXT_descriptor_indexing", ""},
      {"SPV_KHR_16bit_storage", ""},
      {"SPV_KHR_8bit_storage", ""},
      {"SPV_KHR_device_group", ""},
      {"SPV_KHR_float_controls", ""},
      {"SPV_KHR_integer_dot_product", ""},
      {"SPV_KHR_non_semantic_info", ""},
      {"SPV_KHR_physical_storage_buffer", ""},
      {"SPV_KHR_storage_buffer_storage_class", ""},
      {"SPV_KHR_variable_pointers", ""},
      {"SPV_KHR_vulkan_memory_model", ""},
      {"SPV_EXT_cooperative_matrix_maintenance1", "VK_EXT_cooperative_matrix_maintenance1"},
      {"SPV_EXT_float8", "VK_EXT_shader_float8"},
      {"SPV_EXT_long_vector", "VK_EXT_shader_long_vector"},
      {"SPV_EXT_replicated_composites", "VK_EXT_shader_replicated_composites"},
      {"SPV_EXT_shader_atomic_float16_add", "VK_EXT_shader_atomic_float2"},
      {"SPV_EXT_shader_atomic_float_add", "VK_EXT_shader_atomic_float"},
      {"SPV_EXT_shader_atomic_float_min_max", "VK_EXT_shader_atomic_float2"},
      {"SPV_GOOGLE_decorate_string", "VK_GOOGLE_decorate_string"},
      {"SPV_GOOGLE_hlsl_functionality1", "VK_GOOGLE_hlsl_functionality1"},
      {"SPV_GOOGLE_user_type", "VK_GOOGLE_user_type"},
      {"SPV_KHR_bfloat16", "VK_KHR_shader_bfloat16"},
      {"SPV_KHR_cooperative_matrix", "VK_KHR_cooperative_matrix"},
      {"SPV_KHR_expect_assume", "VK_KHR_shader_expect_assume"},
      {"SPV_KHR_float_controls2", "VK_KHR_shader_float_controls2"},
      {"SPV_KHR_maximal_reconvergence", "VK_KHR_shader_maximal_reconvergence"},
      {"SPV_KHR_relaxed_extended_instruction", "VK_KHR_shader_relaxed_extended_instruction"},
      {"SPV_KHR_subgroup_rotate", "VK_KHR_shader_subgroup_rotate"},
      {"SPV_KHR_subgroup_uniform_control_flow", "VK_KHR_shader_subgroup_uniform_control_flow"},
      {"SPV_KHR_workgroup_memory_explicit_layout", "VK_KHR_workgroup_memory_explicit_layout"},
      {"SPV_NV_cooperative_matrix2", "VK_NV_cooperative_matrix2"},
      {"SPV_NV_cooperative_matrix_decode_vector", "VK_NV_cooperative_matrix_decode_vector"},
      {"SPV_NV_cooperative_vector", "VK_NV_cooperative_vector"},
      {"SPV_NV_tensor_addressing", "VK_NV_cooperative_matrix2"},
  };
  const auto found = all.find(name);
  return found == all.end() ? std::nullopt : std::optional(found->second);
}

[[noreturn]] void never_enabled(std::string_view what) {
  throw Unsupported(fmt::format("the shader needs {}, which the runner does not enable", what));
}

void require_capability(const DeviceSupport& device, spv::Capability capability) {
  const std::optional<bool> offered = offers(device, capability);
  if (offered == true) return;
  (offered ? lacks
           : never_enabled)(fmt::format("the capability {}", spv::CapabilityToString(capability)));
}

void require_extension(const DeviceSupport& device, const std::string& name) {
  const auto needed = vulkan_extension(name);
  if (!needed) never_enabled(name);
  if (!needed->empty() && !device.features.has(*needed)) lacks(*needed);
}

/// VUID-RuntimeSpirv 06293 to 06307.
void require_float_control(const DeviceSupport& device, const Instruction& in) {
  using enum spv::ExecutionMode;
  const auto mode = static_cast<spv::ExecutionMode>(in[1]);
  const auto require = [&](VkBool32 half, VkBool32 single, VkBool32 twice) {
    if (!by_width(in[2], half, single, twice))
      lacks(fmt::format("{} for {} bits", spv::ExecutionModeToString(mode), in[2]));
  };
  const VkPhysicalDeviceVulkan12Properties& p = device.v12;
  switch (mode) {
    case DenormPreserve:
      return require(p.shaderDenormPreserveFloat16, p.shaderDenormPreserveFloat32,
                     p.shaderDenormPreserveFloat64);
    case DenormFlushToZero:
      return require(p.shaderDenormFlushToZeroFloat16, p.shaderDenormFlushToZeroFloat32,
                     p.shaderDenormFlushToZeroFloat64);
    case SignedZeroInfNanPreserve:
      return require(p.shaderSignedZeroInfNanPreserveFloat16,
                     p.shaderSignedZeroInfNanPreserveFloat32,
                     p.shaderSignedZeroInfNanPreserveFloat64);
    case RoundingModeRTE:
      return require(p.shaderRoundingModeRTEFloat16, p.shaderRoundingModeRTEFloat32,
                     p.shaderRoundingModeRTEFloat64);
    case RoundingModeRTZ:
      return require(p.shaderRoundingModeRTZFloat16, p.shaderRoundingModeRTZFloat32,
                     p.shaderRoundingModeRTZFloat64);
    default:
      return;
  }
}

/// Widths that the device ties together cannot have opposite modes (VUID-RuntimeSpirv 06289 to
/// 06292).
void require_independence(const Module& module, VkShaderFloatControlsIndependence independence,
                          spv::ExecutionMode one, spv::ExecutionMode other) {
  if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL) return;
  std::map<spirv::Id, spv::ExecutionMode> chosen;  // by entry point
  for (const Instruction& in : module.instructions()) {
    if (in.opcode != Op::OpExecutionMode) continue;
    const auto mode = static_cast<spv::ExecutionMode>(in[1]);
    if (mode != one && mode != other) continue;
    if (in[2] == 32 && independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY) continue;
    if (chosen.try_emplace(in[0], mode).first->second != mode) {
      lacks(fmt::format("{} and {} at once", spv::ExecutionModeToString(one),
                        spv::ExecutionModeToString(other)));
    }
  }
}

/// Atomics have a feature for each storage, width and kind of operation.
bool offers_float_atomic(const DeviceFeatures& f, Op opcode, bool shared, std::uint32_t width) {
  const auto& a = f.atomic_float;
  const auto& b = f.atomic_float2;
  if (opcode == Op::OpAtomicFAddEXT) {
    return shared ? by_width(width, b.shaderSharedFloat16AtomicAdd, a.shaderSharedFloat32AtomicAdd,
                             a.shaderSharedFloat64AtomicAdd)
                  : by_width(width, b.shaderBufferFloat16AtomicAdd, a.shaderBufferFloat32AtomicAdd,
                             a.shaderBufferFloat64AtomicAdd);
  }
  if (opcode == Op::OpAtomicFMinEXT || opcode == Op::OpAtomicFMaxEXT) {
    return shared ? by_width(width, b.shaderSharedFloat16AtomicMinMax,
                             b.shaderSharedFloat32AtomicMinMax, b.shaderSharedFloat64AtomicMinMax)
                  : by_width(width, b.shaderBufferFloat16AtomicMinMax,
                             b.shaderBufferFloat32AtomicMinMax, b.shaderBufferFloat64AtomicMinMax);
  }
  return shared ? by_width(width, b.shaderSharedFloat16Atomics, a.shaderSharedFloat32Atomics,
                           a.shaderSharedFloat64Atomics)
                : by_width(width, b.shaderBufferFloat16Atomics, a.shaderBufferFloat32Atomics,
                           a.shaderBufferFloat64Atomics);
}

void require_atomic(const Module& module, const DeviceFeatures& features, const Instruction& in) {
  const Instruction& pointer = module.definition(module.definition(in[0]).type);
  const Instruction& scalar = module.definition(pointer[1]);
  const bool shared = static_cast<spv::StorageClass>(pointer[0]) == spv::StorageClass::Workgroup;
  const bool floats = scalar.opcode == Op::OpTypeFloat;
  const std::uint32_t width = scalar[0];
  const bool offered = floats ? offers_float_atomic(features, in.opcode, shared, width)
                              : width == 32 || (shared ? features.v12.shaderSharedInt64Atomics
                                                       : features.v12.shaderBufferInt64Atomics);
  if (!offered) {
    lacks(fmt::format("{} on {}-bit {} in {}", spirv::spelling(in.opcode), width,
                      floats ? "floats" : "integers", shared ? "shared memory" : "buffers"));
  }
}

/// The module is valid with scalar block layout. Where the device lacks that, it must be without.
void require_layout(const Module& module, const DeviceFeatures& features) {
  const bool has_shared_blocks =
      std::ranges::any_of(module.instructions(), [](const Instruction& in) {
        return in.opcode == Op::OpCapability &&
               static_cast<spv::Capability>(in[0]) ==
                   spv::Capability::WorkgroupMemoryExplicitLayoutKHR;
      });
  const spirv::ScalarLayout allowed{
      .buffers = features.v12.scalarBlockLayout == VK_TRUE,
      .shared = !has_shared_blocks ||
                features.explicit_layout.workgroupMemoryExplicitLayoutScalarBlockLayout};
  if (allowed.buffers && allowed.shared) return;
  try {
    spirv::validate_spirv(module.words(), allowed);
  } catch (const InvalidInput&) {
    lacks("scalar block layout");
  }
}

}  // namespace

void require_features(const Module& module, const DeviceSupport& device) {
  // The capabilities come first, and so the rest meets no untyped pointer and no atomic vector.
  for (const Instruction& in : module.instructions()) {
    if (in.opcode == Op::OpCapability) {
      require_capability(device, static_cast<spv::Capability>(in[0]));
    } else if (in.opcode == Op::OpExtension) {
      require_extension(device, in.text(0));
    } else if (in.opcode == Op::OpExecutionMode) {
      require_float_control(device, in);
    } else if (spirv::spelling(in.opcode).starts_with("OpAtomic")) {
      require_atomic(module, device.features, in);
    } else if (in.opcode == Op::OpGroupNonUniformRotateKHR && in.operands.size() > 3 &&
               !device.features.rotate.shaderSubgroupRotateClustered) {
      lacks("shaderSubgroupRotateClustered");
    }
  }
  using enum spv::ExecutionMode;
  require_independence(module, device.v12.denormBehaviorIndependence, DenormPreserve,
                       DenormFlushToZero);
  require_independence(module, device.v12.roundingModeIndependence, RoundingModeRTE,
                       RoundingModeRTZ);
  require_layout(module, device.features);
}

}  // namespace coopref::vulkan
