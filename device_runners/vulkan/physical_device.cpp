#include "device_runners/vulkan/physical_device.h"

#include <algorithm>

#include "device_runners/library.h"
#include "device_runners/vulkan/component_types.h"
#include "device_runners/vulkan/vector_forms.h"

namespace coopref::vulkan {
namespace {

/// Tells whether the device offers an extension.
auto extensions_of(const Instance& vk, VkPhysicalDevice device) {
  return [all = enumerate("vkEnumerateDeviceExtensionProperties", VkExtensionProperties{},
                          [&](auto count, auto items) {
                            return vk.EnumerateDeviceExtensionProperties(device, nullptr, count,
                                                                         items);
                          })](std::string_view name) {
    return std::ranges::any_of(all, [&](const auto& each) { return each.extensionName == name; });
  };
}

VkPhysicalDevice choose(const Instance& vk, std::uint32_t index) {
  // A device of Vulkan 1.0 has no vkGetPhysicalDeviceProperties2.
  const auto properties = [&](VkPhysicalDevice device) {
    VkPhysicalDeviceProperties all{};
    vk.GetPhysicalDeviceProperties(device, &all);
    return all;
  };
  auto devices =
      enumerate("vkEnumeratePhysicalDevices", VkPhysicalDevice{}, [&](auto count, auto items) {
        const VkResult result = vk.EnumeratePhysicalDevices(vk.handle, count, items);
        // The loader says this when every driver is without a device.
        if (result != VK_ERROR_INITIALIZATION_FAILED) return result;
        *count = 0;
        return VK_SUCCESS;
      });
  std::erase_if(devices, [&](VkPhysicalDevice device) {
    return properties(device).apiVersion < VK_API_VERSION_1_3 ||
           !extensions_of(vk, device)(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME);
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

/// Nothing for an entry that GLSL's own matrices cannot express, such as one of 64 bits.
template <class Entry>
std::optional<Form> to_form(const Entry& entry, Shape shape, Scope scope, bool saturating) {
  const auto a = component_type(entry.AType), b = component_type(entry.BType),
             c = component_type(entry.CType);
  if (!a || !b || !c || entry.CType != entry.ResultType) return std::nullopt;
  return Form{.path = "vulkan",
              .scope = scope,
              .types = {*a, *b, *c},
              .shape = shape,
              .saturating = saturating};
}

/// For an entry that states its own scope and saturation.
template <class Entry>
std::optional<Form> to_form(const Entry& entry, Shape shape, bool has_workgroup_scope) {
  // A listed scope needs its feature too (VUID-RuntimeSpirv-cooperativeMatrixWorkgroupScope-10164).
  const bool is_wide = entry.scope == VK_SCOPE_WORKGROUP_KHR && has_workgroup_scope;
  if (entry.scope != VK_SCOPE_SUBGROUP_KHR && !is_wide) return std::nullopt;
  return to_form(entry, shape, is_wide ? Scope::workgroup : Scope::subgroup,
                 entry.saturatingAccumulation == VK_TRUE);
}

/// The entries of the query of VK_EXT_cooperative_matrix_maintenance1. A subgroup size of 0 asks
/// about a size that varies.
std::vector<Form> query_forms(const Instance& vk, VkPhysicalDevice device,
                              std::uint32_t invocations, std::uint32_t subgroup_size,
                              bool saturating) {
  constexpr const char* name = "vkGetPhysicalDeviceCooperativeMatrixProperties2EXT";
  const auto function = vk.GetPhysicalDeviceCooperativeMatrixProperties2EXT;
  if (!function) throw Unsupported(fmt::format("the Vulkan loader does not find {}", name));
  using Info = VkPhysicalDeviceCooperativeMatrixInfo2EXT;
  const Info info{.scope = invocations != 0 ? VK_SCOPE_WORKGROUP_KHR : VK_SCOPE_SUBGROUP_KHR,
                  .invocations = invocations,
                  .subgroupSize = subgroup_size,
                  .flags = saturating ? Info::saturating_accumulation : 0};
  std::vector<Form> forms;
  for (const auto& entry :
       enumerate(name, VkCooperativeMatrixProperties2EXT{},
                 [&](auto count, auto items) { return function(device, &info, count, items); })) {
    auto form = to_form(entry, {entry.MGranularity, entry.NGranularity, entry.KGranularity},
                        invocations != 0 ? Scope::workgroup : Scope::subgroup, saturating);
    if (!form) continue;
    form->invocations = invocations;
    forms.push_back(*form);
  }
  return forms;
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
    : handle(choose(vk, index)),
      features(
          extensions_of(vk, handle),
          [&](auto& all) { vk.GetPhysicalDeviceFeatures2(handle, &all); }, robust) {
  info.id = {Api::vulkan, index};
  read_properties(vk);
  find_compute_family(vk);
  describe_dialect();
  list_capabilities();
  read_forms(vk);
  if (features.maintenance1.cooperativeMatrixProperties2) read_maintenance1_forms(vk);
  info.capabilities.vectors = read_vector_forms(vk, handle, features);
}

void PhysicalDevice::read_properties(const Instance& vk) {
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  link(all.pNext, v11);
  link(all.pNext, v12);
  link(all.pNext, v13);
  if (features.has(VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME)) link(all.pNext, matrix2);
  vk.GetPhysicalDeviceProperties2(handle, &all);
  vk.GetPhysicalDeviceMemoryProperties(handle, &memory);
  limits = all.properties.limits;
  info.name = all.properties.deviceName;
  info.driver = fmt::format("{} {}", v12.driverName, v12.driverInfo);
  info.build = fmt::format("{:02x}", fmt::join(all.properties.pipelineCacheUUID, ""));
  info.files = libraries_with("vk_icdGetInstanceProcAddr");
  info.dialect.software = all.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

void PhysicalDevice::find_compute_family(const Instance& vk) {
  const auto families = enumerate("vkGetPhysicalDeviceQueueFamilyProperties",
                                  VkQueueFamilyProperties{}, [&](auto count, auto items) {
                                    vk.GetPhysicalDeviceQueueFamilyProperties(handle, count, items);
                                    return VK_SUCCESS;
                                  });
  for (; compute_family < families.size(); ++compute_family) {
    if (families[compute_family].queueFlags & VK_QUEUE_COMPUTE_BIT) return;
  }
  throw Unsupported(info.name + " has no compute queue");
}

void PhysicalDevice::describe_dialect() {
  info.dialect.preserves_specials =
      widths(VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL, v12.shaderSignedZeroInfNanPreserveFloat16,
             v12.shaderSignedZeroInfNanPreserveFloat32, v12.shaderSignedZeroInfNanPreserveFloat64);
  info.dialect.preserves_subnormals =
      widths(v12.denormBehaviorIndependence, v12.shaderDenormPreserveFloat16,
             v12.shaderDenormPreserveFloat32, v12.shaderDenormPreserveFloat64);
  info.dialect.rounds_to_even =
      widths(v12.roundingModeIndependence, v12.shaderRoundingModeRTEFloat16,
             v12.shaderRoundingModeRTEFloat32, v12.shaderRoundingModeRTEFloat64);
}

void PhysicalDevice::list_capabilities() {
  Capabilities& listed = info.capabilities;
  const std::pair<Feature, VkBool32> offered[] = {
      {Feature::reductions, features.matrix2.cooperativeMatrixReductions},
      {Feature::conversions, features.matrix2.cooperativeMatrixConversions},
      {Feature::per_element_operations, features.matrix2.cooperativeMatrixPerElementOperations},
      {Feature::tensor_addressing, features.matrix2.cooperativeMatrixTensorAddressing},
      {Feature::block_loads, features.matrix2.cooperativeMatrixBlockLoads},
      {Feature::decode_vector, features.decode_vector.cooperativeMatrixDecodeVector},
      {Feature::ext_reductions, features.maintenance1.cooperativeMatrixReductions},
      {Feature::ext_conversions, features.maintenance1.cooperativeMatrixConversions},
      {Feature::ext_per_element_operations,
       features.maintenance1.cooperativeMatrixPerElementOperations},
      {Feature::ext_get_coordinate, features.maintenance1.cooperativeMatrixGetCoordinate}};
  for (const auto& [feature, present] : offered) {
    if (present) listed.features.insert(feature);
  }
  if (listed.has(Feature::decode_vector) && !features.long_vector.longVector)
    listed.max_decode_width = 4;
  listed.subgroup_sizes = {v11.subgroupSize};
  listed.max_workgroup_size =
      std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]);
  if (can_require_subgroup_size()) {
    for (std::uint32_t size = v13.minSubgroupSize; size <= v13.maxSubgroupSize; size *= 2) {
      if (size != v11.subgroupSize) listed.subgroup_sizes.push_back(size);
    }
    // One limit serves all subgroup sizes. The product can exceed 32 bits.
    listed.max_workgroup_size = static_cast<std::uint32_t>(std::min<std::uint64_t>(
        listed.max_workgroup_size,
        std::uint64_t{v13.maxComputeWorkgroupSubgroups} * v13.minSubgroupSize));
  }
  listed.shared_bytes = limits.maxComputeSharedMemorySize;
  listed.reserved_shared_bytes = matrix2.cooperativeMatrixWorkgroupScopeReservedSharedMemory;
  if (features.matrix2.cooperativeMatrixFlexibleDimensions) {
    listed.max_dimension = matrix2.cooperativeMatrixFlexibleDimensionsMaxDimension;
  }
}

void PhysicalDevice::read_forms(const Instance& vk) {
  std::vector<Form>& forms = info.capabilities.forms;
  const bool has_workgroup_scope = features.matrix2.cooperativeMatrixWorkgroupScope;
  const auto list = [&](const char* name, auto function, auto blank) {
    if (!function) throw Unsupported(fmt::format("the Vulkan loader does not find {}", name));
    return enumerate(name, blank,
                     [&](auto count, auto items) { return function(handle, count, items); });
  };
  for (const auto& entry : list(
           "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR",
           vk.GetPhysicalDeviceCooperativeMatrixPropertiesKHR,
           VkCooperativeMatrixPropertiesKHR{VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR})) {
    const auto form = to_form(entry, {entry.MSize, entry.NSize, entry.KSize}, has_workgroup_scope);
    if (form) forms.push_back(*form);
  }
  if (!features.matrix2.cooperativeMatrixFlexibleDimensions) return;
  for (const auto& entry :
       list("vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV",
            vk.GetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV,
            VkCooperativeMatrixFlexibleDimensionsPropertiesNV{
                VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_FLEXIBLE_DIMENSIONS_PROPERTIES_NV})) {
    auto form = to_form(entry, {entry.MGranularity, entry.NGranularity, entry.KGranularity},
                        has_workgroup_scope);
    if (!form) continue;
    form->flexible = true;
    form->invocations = entry.workgroupInvocations;
    forms.push_back(*form);
  }
}

// A shader may use what the older queries list, and beside that what this one gives for the
// shader's own launch (VUID-RuntimeSpirv-cooperativeMatrixProperties2-13382 and 13383).
void PhysicalDevice::read_maintenance1_forms(const Instance& vk) {
  Capabilities& listed = info.capabilities;
  const auto add = [&](const Launch& launch, Scope scope, bool saturating) {
    for (Form form :
         query_forms(vk, handle, scope == Scope::workgroup ? launch.workgroup_size() : 0,
                     can_require_subgroup_size() ? launch.subgroup_size : 0, saturating)) {
      form.flexible = features.matrix2.cooperativeMatrixFlexibleDimensions;
      if (listed.subgroup_sizes.size() > 1) form.subgroup_size = launch.subgroup_size;
      const auto is_same = [&](const Form& other) {
        return other.types == form.types && other.shape == form.shape && other.scope == scope &&
               other.saturating == saturating && other.flexible >= form.flexible &&
               other.serves(launch);
      };
      if (std::ranges::none_of(listed.forms, is_same)) listed.forms.push_back(form);
    }
  };
  const std::uint32_t widest = features.matrix2.cooperativeMatrixWorkgroupScope
                                   ? matrix2.cooperativeMatrixWorkgroupScopeMaxWorkgroupSize
                                   : 0;
  for (const std::uint32_t size : listed.subgroup_sizes) {
    for (const bool saturating : {false, true}) {
      add({1, 1, size}, Scope::subgroup, saturating);
      for (std::uint32_t subgroups = 1; subgroups <= widest / size; subgroups *= 2)
        add({1, subgroups, size}, Scope::workgroup, saturating);
    }
  }
}

}  // namespace coopref::vulkan
