#include "device_runners/vulkan/physical_device.h"

#include <algorithm>
#include <map>

#include <glslang/SPIRV/spirv.hpp11>

namespace coopref::vulkan {
namespace {

template <class Struct>
void link(void*& chain, Struct& next) {
  next.pNext = chain;
  chain = &next;
}

bool has_extension(const Instance& vk, VkPhysicalDevice device, std::string_view name) {
  const auto all = enumerate(VkExtensionProperties{}, [&](auto count, auto items) {
    check(vk.EnumerateDeviceExtensionProperties(device, nullptr, count, items),
          "vkEnumerateDeviceExtensionProperties");
  });
  return std::ranges::any_of(
      all, [&](const auto& extension) { return extension.extensionName == name; });
}

VkPhysicalDevice choose(const Instance& vk, std::uint32_t index) {
  const auto properties = [&](VkPhysicalDevice device) {
    VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    vk.GetPhysicalDeviceProperties2(device, &all);
    return all.properties;
  };
  auto devices = enumerate(VkPhysicalDevice{}, [&](auto count, auto items) {
    // The loader says this when every driver is without a device.
    const VkResult result = vk.EnumeratePhysicalDevices(vk.handle, count, items);
    if (result != VK_ERROR_INITIALIZATION_FAILED) check(result, "vkEnumeratePhysicalDevices");
  });
  std::erase_if(devices, [&](VkPhysicalDevice device) {
    return properties(device).apiVersion < VK_API_VERSION_1_3 ||
           !has_extension(vk, device, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME);
  });
  std::ranges::stable_sort(devices, {}, [&](VkPhysicalDevice device) {
    const VkPhysicalDeviceType type = properties(device).deviceType;
    return type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 0
           : type == VK_PHYSICAL_DEVICE_TYPE_CPU        ? 2
                                                        : 1;
  });
  if (index >= devices.size()) {
    throw Unsupported(fmt::format("the number of Vulkan 1.3 devices with {} is {}",
                                  VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME, devices.size()));
  }
  return devices[index];
}

std::optional<Type> component_type(VkComponentTypeKHR type) {
  static const std::map<VkComponentTypeKHR, Type> types = {
      {VK_COMPONENT_TYPE_FLOAT32_KHR, Type::f32},
      {VK_COMPONENT_TYPE_FLOAT16_KHR, Type::f16},
      {VK_COMPONENT_TYPE_BFLOAT16_KHR, Type::bf16},
      {VK_COMPONENT_TYPE_FLOAT8_E4M3_EXT, Type::e4m3},
      {VK_COMPONENT_TYPE_FLOAT8_E5M2_EXT, Type::e5m2},
      {VK_COMPONENT_TYPE_SINT32_KHR, Type::s32},
      {VK_COMPONENT_TYPE_UINT32_KHR, Type::u32},
      {VK_COMPONENT_TYPE_SINT16_KHR, Type::s16},
      {VK_COMPONENT_TYPE_UINT16_KHR, Type::u16},
      {VK_COMPONENT_TYPE_SINT8_KHR, Type::s8},
      {VK_COMPONENT_TYPE_UINT8_KHR, Type::u8}};
  const auto found = types.find(type);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

/// Nothing for an entry that a case or glslang cannot express, such as one of 64 bits.
template <class Entry>
std::optional<Form> to_form(const Entry& entry, Shape shape) {
  const auto a = component_type(entry.AType), b = component_type(entry.BType),
             c = component_type(entry.CType);
  if (!a || !b || !c || entry.CType != entry.ResultType) return std::nullopt;
  return Form{.path = "vulkan",
              .scope = entry.scope == VK_SCOPE_WORKGROUP_KHR ? Scope::workgroup : Scope::subgroup,
              .types = {*a, *b, *c},
              .shape = shape,
              .saturating = entry.saturatingAccumulation == VK_TRUE};
}

/// The widths for which a mode can be set. Where they are tied together, it is all or none.
std::vector<std::uint32_t> widths(VkShaderFloatControlsIndependence independence, bool half,
                                  bool single, bool twice) {
  if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE)
    half = single = twice = half && single && twice;
  if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY)
    half = twice = half && twice;
  std::vector<std::uint32_t> all;
  if (half) all.push_back(16);
  if (single) all.push_back(32);
  if (twice) all.push_back(64);
  return all;
}

}  // namespace

PhysicalDevice::PhysicalDevice(const Instance& vk, std::uint32_t index, bool robust)
    : handle(choose(vk, index)) {
  info.id = {Api::vulkan, index};
  read_features(vk, robust);
  read_properties(vk);
  read_forms(vk);
}

void PhysicalDevice::read_features(const Instance& vk, bool robust) {
  const auto add = [&](const char* extension, auto& its_features) {
    if (!has_extension(vk, handle, extension)) return false;
    extensions.push_back(extension);
    link(features.pNext, its_features);
    return true;
  };
  link(features.pNext, features11_);
  link(features.pNext, features12);
  link(features.pNext, features13_);
  add(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME, matrix_);
  has_matrix2_ = add(VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME, matrix2_);
  add(VK_KHR_SHADER_BFLOAT16_EXTENSION_NAME, bfloat16_);
  add(VK_EXT_SHADER_FLOAT8_EXTENSION_NAME, float8_);
  vk.GetPhysicalDeviceFeatures2(handle, &features);
  // Robust access would hide stray accesses, and changes the code that a driver generates.
  if (!robust) {
    features.features.robustBufferAccess = matrix_.cooperativeMatrixRobustBufferAccess = VK_FALSE;
  }

  const std::pair<Feature, VkBool32> offered[] = {
      {Feature::reductions, matrix2_.cooperativeMatrixReductions},
      {Feature::conversions, matrix2_.cooperativeMatrixConversions},
      {Feature::per_element_operations, matrix2_.cooperativeMatrixPerElementOperations},
      {Feature::tensor_addressing, matrix2_.cooperativeMatrixTensorAddressing},
      {Feature::block_loads, matrix2_.cooperativeMatrixBlockLoads}};
  for (const auto& [feature, present] : offered) {
    if (present) info.capabilities.features.insert(feature);
  }
}

void PhysicalDevice::read_properties(const Instance& vk) {
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceVulkan13Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
  VkPhysicalDeviceCooperativeMatrix2PropertiesNV matrix2{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_PROPERTIES_NV};
  link(all.pNext, v11);
  link(all.pNext, v12);
  link(all.pNext, v13);
  if (has_matrix2_) link(all.pNext, matrix2);
  vk.GetPhysicalDeviceProperties2(handle, &all);
  limits = all.properties.limits;
  info.name = all.properties.deviceName;
  info.dialect.software = all.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  info.driver = fmt::format("{} {}", v12.driverName, v12.driverInfo);
  info.dialect.preserves_specials =
      widths(VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL, v12.shaderSignedZeroInfNanPreserveFloat16,
             v12.shaderSignedZeroInfNanPreserveFloat32, v12.shaderSignedZeroInfNanPreserveFloat64);
  info.dialect.preserves_subnormals =
      widths(v12.denormBehaviorIndependence, v12.shaderDenormPreserveFloat16,
             v12.shaderDenormPreserveFloat32, v12.shaderDenormPreserveFloat64);
  info.dialect.rounds_to_even =
      widths(v12.roundingModeIndependence, v12.shaderRoundingModeRTEFloat16,
             v12.shaderRoundingModeRTEFloat32, v12.shaderRoundingModeRTEFloat64);

  Capabilities& listed = info.capabilities;
  listed.subgroup_sizes = {v11.subgroupSize};
  can_pin_subgroup_size = v13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT;
  for (std::uint32_t size = v13.minSubgroupSize;
       can_pin_subgroup_size && size <= v13.maxSubgroupSize; size *= 2) {
    if (size != v11.subgroupSize) listed.subgroup_sizes.push_back(size);
  }
  listed.max_workgroup_size =
      std::min({limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0],
                v13.maxComputeWorkgroupSubgroups * v13.minSubgroupSize});
  listed.shared_bytes = limits.maxComputeSharedMemorySize;
  listed.reserved_shared_bytes = matrix2.cooperativeMatrixWorkgroupScopeReservedSharedMemory;
  if (matrix2_.cooperativeMatrixFlexibleDimensions) {
    listed.max_dimension = matrix2.cooperativeMatrixFlexibleDimensionsMaxDimension;
  }
}

void PhysicalDevice::read_forms(const Instance& vk) {
  std::vector<Form>& forms = info.capabilities.forms;
  const auto fixed = enumerate(
      VkCooperativeMatrixPropertiesKHR{VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR},
      [&](auto count, auto items) {
        check(vk.GetPhysicalDeviceCooperativeMatrixPropertiesKHR(handle, count, items),
              "listing matrix shapes");
      });
  for (const auto& entry : fixed) {
    if (const auto form = to_form(entry, {entry.MSize, entry.NSize, entry.KSize}))
      forms.push_back(*form);
  }
  if (!matrix2_.cooperativeMatrixFlexibleDimensions) return;
  const auto flexible = enumerate(
      VkCooperativeMatrixFlexibleDimensionsPropertiesNV{
          VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_FLEXIBLE_DIMENSIONS_PROPERTIES_NV},
      [&](auto count, auto items) {
        check(vk.GetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV(handle, count,
                                                                                  items),
              "listing flexible shapes");
      });
  for (const auto& entry : flexible) {
    auto form = to_form(entry, {entry.MGranularity, entry.NGranularity, entry.KGranularity});
    if (!form) continue;
    form->flexible = true;
    form->invocations = entry.workgroupInvocations;
    forms.push_back(*form);
  }
}

void PhysicalDevice::require_capabilities(std::span<const std::uint32_t> spirv) const {
  using enum spv::Capability;
  struct Need {
    spv::Capability capability;
    std::string_view feature;
    VkBool32 offered;
  };
  // Those that Vulkan 1.3 leaves optional.
  const Need needs[] = {
      {Float16, "shaderFloat16", features12.shaderFloat16},
      {Float64, "shaderFloat64", features.features.shaderFloat64},
      {Int8, "shaderInt8", features12.shaderInt8},
      {Int16, "shaderInt16", features.features.shaderInt16},
      {Int64, "shaderInt64", features.features.shaderInt64},
      {StorageBuffer8BitAccess, "storageBuffer8BitAccess", features12.storageBuffer8BitAccess},
      {StorageBuffer16BitAccess, "storageBuffer16BitAccess", features11_.storageBuffer16BitAccess},
      {BFloat16TypeKHR, "shaderBFloat16Type", bfloat16_.shaderBFloat16Type},
      {BFloat16CooperativeMatrixKHR, "shaderBFloat16CooperativeMatrix",
       bfloat16_.shaderBFloat16CooperativeMatrix},
      {Float8EXT, "shaderFloat8", float8_.shaderFloat8},
      {Float8CooperativeMatrixEXT, "shaderFloat8CooperativeMatrix",
       float8_.shaderFloat8CooperativeMatrix},
      {CooperativeMatrixReductionsNV, "cooperativeMatrixReductions",
       matrix2_.cooperativeMatrixReductions},
      {CooperativeMatrixConversionsNV, "cooperativeMatrixConversions",
       matrix2_.cooperativeMatrixConversions},
      {CooperativeMatrixPerElementOperationsNV, "cooperativeMatrixPerElementOperations",
       matrix2_.cooperativeMatrixPerElementOperations},
      {TensorAddressingNV, "cooperativeMatrixTensorAddressing",
       matrix2_.cooperativeMatrixTensorAddressing},
      {CooperativeMatrixBlockLoadsNV, "cooperativeMatrixBlockLoads",
       matrix2_.cooperativeMatrixBlockLoads},
      {CooperativeMatrixDecodeVectorNV, "cooperativeMatrixDecodeVector", VK_FALSE},
  };
  // A module starts with five words of header and then its capabilities, two words each.
  constexpr std::uint32_t op_capability =
      2 << 16 | static_cast<std::uint32_t>(spv::Op::OpCapability);
  for (std::size_t at = 5; at + 1 < spirv.size() && spirv[at] == op_capability; at += 2) {
    const auto* need = std::ranges::find(needs, spv::Capability{spirv[at + 1]}, &Need::capability);
    if (need != std::end(needs) && !need->offered) {
      throw Unsupported(fmt::format("the feature {} is not offered", need->feature));
    }
  }
}

}  // namespace coopref::vulkan
