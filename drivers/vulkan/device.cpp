#include "drivers/vulkan/device.h"

#include "drivers/vulkan/matrices.h"
#include "drivers/vulkan/pipeline.h"

namespace coopref::icd {
namespace {

Names enabled_by(const VkDeviceCreateInfo& info, const Description& device) {
  const VkPhysicalDeviceFeatures2 all{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, const_cast<void*>(info.pNext),
      info.pEnabledFeatures ? *info.pEnabledFeatures : VkPhysicalDeviceFeatures{}};
  Names names = device.read_features(&all);
  for (const char* name : std::span(info.ppEnabledExtensionNames, info.enabledExtensionCount)) {
    if (!device.offered.contains(name)) {
      throw Failure(VK_ERROR_EXTENSION_NOT_PRESENT,
                    fmt::format("the device does not offer the extension {}", name));
    }
    names.emplace(name);
  }
  return names;
}

template <class Handle>
Handle as_handle(std::uint64_t number) {
  return std::bit_cast<Handle>(number);
}

}  // namespace

Device::Device(const Description& of, const VkDeviceCreateInfo& info)
    : description(of), profile(listed_profile(of)), enabled(enabled_by(info, of)) {
  VkPhysicalDeviceSubgroupProperties usual{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  description.fill_properties(&usual);
  subgroup_size = usual.subgroupSize;
  for (std::uint32_t index = 0; index < queue_count; ++index) queues.emplace_back(*this, index);
}

VkResult vkCreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo* info, Callbacks,
                        VkDevice* device) {
  warn_of_unknown_structures("vkCreateDevice", info->pNext);
  return create(device, physical->description, *info);
}

void vkDestroyDevice(VkDevice device, Callbacks) { delete device; }

void vkGetDeviceQueue(VkDevice device, std::uint32_t family, std::uint32_t index, VkQueue* queue) {
  *queue = &device->queues.at(family * queues_in_family + index);
}

void vkGetDeviceQueue2(VkDevice device, const VkDeviceQueueInfo2* info, VkQueue* queue) {
  vkGetDeviceQueue(device, info->queueFamilyIndex, info->queueIndex, queue);
}

/// Reports use these names.
VkResult vkSetDebugUtilsObjectNameEXT(VkDevice device, const VkDebugUtilsObjectNameInfoEXT* info) {
  const std::scoped_lock lock(device->mutex);
  const std::string name = info->pObjectName ? info->pObjectName : "";
  if (info->objectType == VK_OBJECT_TYPE_BUFFER) {
    *as_handle<VkBuffer>(info->objectHandle)->name = name;
  } else if (info->objectType == VK_OBJECT_TYPE_SHADER_MODULE) {
    as_handle<VkShaderModule>(info->objectHandle)->name = name;
  } else if (info->objectType == VK_OBJECT_TYPE_PIPELINE && !name.empty()) {
    as_handle<VkPipeline>(info->objectHandle)->kernel.rename(name);
  }
  return VK_SUCCESS;
}

}  // namespace coopref::icd
