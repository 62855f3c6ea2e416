// A libvulkan.so.1 to preload. It passes every call to the real loader, but for the one
// misbehaviour that the variable TAMPER names. It lies above the validation layer, which sees what
// it does.
#include <cstdlib>
#include <string_view>

#include <dlfcn.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

namespace {

// Whether a dispatch has finished. A runner's first is of a known-good case, and a fault that is to
// count against the driver must spare it.
bool has_worked = false;

template <class Struct>
Struct& find(const void* chain, VkStructureType type) {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link->sType != type) link = link->pNext;
  return *reinterpret_cast<Struct*>(const_cast<VkBaseInStructure*>(link));
}
#define FIND(chain, Name, TYPE) \
  find<VkPhysicalDevice##Name>(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE)

void remove_features(VkPhysicalDeviceFeatures2& all) {
  auto& v12 = FIND(&all, Vulkan12Features, VULKAN_1_2_FEATURES);
  v12.storagePushConstant8 = v12.scalarBlockLayout = v12.shaderSharedInt64Atomics = VK_FALSE;
  FIND(&all, ShaderAtomicFloatFeaturesEXT, SHADER_ATOMIC_FLOAT_FEATURES_EXT)
      .shaderSharedFloat32AtomicAdd = VK_FALSE;
}

void lower_limits(VkPhysicalDeviceProperties2& all) {
  VkPhysicalDeviceLimits& limits = all.properties.limits;
  limits.maxComputeWorkGroupSize[2] = limits.maxComputeWorkGroupCount[1] = 2;
  limits.maxPerStageDescriptorUniformBuffers = 1;
  limits.maxUniformBufferRange = limits.maxComputeSharedMemorySize = 1024;
  limits.maxStorageBufferRange = 4096;
  auto& v11 = FIND(&all, Vulkan11Properties, VULKAN_1_1_PROPERTIES);
  v11.subgroupSupportedOperations = VK_SUBGROUP_FEATURE_BASIC_BIT;
  v11.maxMemoryAllocationSize = 2 << 20;
  auto& v12 = FIND(&all, Vulkan12Properties, VULKAN_1_2_PROPERTIES);
  v12.shaderRoundingModeRTEFloat32 = VK_FALSE;
  v12.shaderRoundingModeRTEFloat16 = v12.shaderRoundingModeRTZFloat32 = VK_TRUE;
  v12.roundingModeIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
  FIND(&all, Vulkan13Properties, VULKAN_1_3_PROPERTIES).maxComputeWorkgroupSubgroups = 4;
}

}  // namespace

// Within the replacement, `real` is the loader's function.
#define TAMPER(fault, function, ...)                                                   \
  if (chosen == (fault) && name == #function) {                                        \
    [[maybe_unused]] static const auto real = reinterpret_cast<PFN_##function>(found); \
    return reinterpret_cast<PFN_vkVoidFunction>(PFN_##function{__VA_ARGS__});          \
  }

extern "C" PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char* text) {
  static const auto get = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(dlopen(REAL_LOADER, RTLD_NOW), "vkGetInstanceProcAddr"));
  const PFN_vkVoidFunction found = get(instance, text);
  const std::string_view chosen = std::getenv("TAMPER"), name = text;

  TAMPER("poor", vkGetPhysicalDeviceFeatures2, [](auto device, auto* all) {
    real(device, all);
    remove_features(*all);
  })
  TAMPER("poor", vkGetPhysicalDeviceProperties2, [](auto device, auto* all) {
    real(device, all);
    lower_limits(*all);
  })
  TAMPER("any-subgroup-size", vkGetPhysicalDeviceProperties2, [](auto device, auto* all) {
    real(device, all);
    auto& v13 = FIND(all, Vulkan13Properties, VULKAN_1_3_PROPERTIES);
    v13.requiredSubgroupSizeStages = 0;
    v13.maxSubgroupSize *= 2;
  })
  TAMPER("no-robust-update", vkCreateDevice,
         [](auto physical, auto* info, auto* allocator, auto* device) {
           const auto& v12 = FIND(info, Vulkan12Features, VULKAN_1_2_FEATURES);
           const bool both = FIND(info, Features2, FEATURES_2).features.robustBufferAccess &&
                             v12.descriptorBindingStorageBufferUpdateAfterBind;
           return both ? VK_ERROR_FEATURE_NOT_PRESENT : real(physical, info, allocator, device);
         })
  TAMPER("growing", vkEnumerateDeviceExtensionProperties,
         [](auto device, auto* layer, auto* count, auto* items) {
           static int calls = 0;
           const VkResult result = real(device, layer, count, items);
           if (++calls == 1) *count = 1;  // as if the others had appeared since
           return result;
         })

  TAMPER("no-memory", vkAllocateMemory, [](auto...) { return VK_ERROR_OUT_OF_DEVICE_MEMORY; })
  TAMPER("no-memory-to-submit", vkQueueSubmit, [](auto...) { return VK_ERROR_OUT_OF_HOST_MEMORY; })
  TAMPER("dead", vkQueueWaitIdle, [](auto...) { return VK_ERROR_DEVICE_LOST; })

  TAMPER(chosen, vkResetEvent, [](auto... arguments) {
    has_worked = true;
    return real(arguments...);
  })
  TAMPER("greedy-compiler", vkCreateComputePipelines, [](auto... arguments) {
    return has_worked ? VK_ERROR_OUT_OF_HOST_MEMORY : real(arguments...);
  })
  TAMPER("crashing-compiler", vkCreateComputePipelines, [](auto... arguments) {
    if (has_worked) std::abort();
    return real(arguments...);
  })
  TAMPER("lost", vkQueueWaitIdle,
         [](auto queue) { return has_worked ? VK_ERROR_DEVICE_LOST : real(queue); })
  TAMPER("silently-lost", vkQueueSubmit,
         [](auto... arguments) { return has_worked ? VK_SUCCESS : real(arguments...); })

  TAMPER("hazard", vkCmdDispatch, [](auto... arguments) {
    real(arguments...);
    if (has_worked) real(arguments...);
  })
  TAMPER("wrong-usage", vkCreateBuffer, [](auto device, auto* info, auto* allocator, auto* buffer) {
    VkBufferCreateInfo wrong = *info;
    if (has_worked) wrong.usage &= ~VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    return real(device, &wrong, allocator, buffer);
  })
  return found;
}
