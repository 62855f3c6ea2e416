// The instance, and what a program can ask before it makes a device.
#include "drivers/common/session.h"
#include "drivers/vulkan/device.h"

struct VkInstance_T : coopref::icd::Dispatchable {
  VkPhysicalDevice_T device{coopref::drivers::Session::get().profile};
};

namespace coopref::icd {
namespace {

VkResult list_extensions(bool of_instance, const Names* offered, std::uint32_t* count,
                         VkExtensionProperties* entries) {
  std::vector<VkExtensionProperties> listed;
  for (const Extension& extension : all_extensions()) {
    if (extension.of_instance != of_instance || (offered && !offered->contains(extension.name)))
      continue;
    listed.push_back({.specVersion = extension.version});
    std::ranges::copy(extension.name, listed.back().extensionName);
  }
  return answer(listed, count, entries);
}

VkQueueFamilyProperties family_properties(VkQueueFlags flags) {
  return {flags, queues_in_family, 64, {1, 1, 1}};
}

}  // namespace

VkResult vkEnumerateInstanceVersion(std::uint32_t* version) {
  *version = VK_MAKE_API_VERSION(0, 1, 3, VK_HEADER_VERSION);
  return VK_SUCCESS;
}

VkResult vkEnumerateInstanceExtensionProperties(const char*, std::uint32_t* count,
                                                VkExtensionProperties* entries) {
  return list_extensions(true, nullptr, count, entries);
}

VkResult vkCreateInstance(const VkInstanceCreateInfo*, Callbacks, VkInstance* instance) {
  return create(instance);
}

void vkDestroyInstance(VkInstance instance, Callbacks) { delete instance; }

VkResult vkEnumeratePhysicalDevices(VkInstance instance, std::uint32_t* count,
                                    VkPhysicalDevice* devices) {
  return answer(std::array{&instance->device}, count, devices);
}

VkResult vkEnumeratePhysicalDeviceGroups(VkInstance instance, std::uint32_t* count,
                                         VkPhysicalDeviceGroupProperties* groups) {
  return answer(std::array{&instance->device}, count, groups,
                [](auto& group, auto device) { group = {group.sType, group.pNext, 1, {device}}; });
}

VkResult vkEnumerateDeviceExtensionProperties(VkPhysicalDevice device, const char*,
                                              std::uint32_t* count,
                                              VkExtensionProperties* entries) {
  return list_extensions(false, &device->description.offered, count, entries);
}

void vkGetPhysicalDeviceFeatures2(VkPhysicalDevice device, VkPhysicalDeviceFeatures2* features) {
  device->description.fill_features(features, device->description.offered);
}

void vkGetPhysicalDeviceFeatures(VkPhysicalDevice device, VkPhysicalDeviceFeatures* features) {
  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  vkGetPhysicalDeviceFeatures2(device, &all);
  *features = all.features;
}

void vkGetPhysicalDeviceProperties2(VkPhysicalDevice device,
                                    VkPhysicalDeviceProperties2* properties) {
  device->description.fill_properties(properties);
}

void vkGetPhysicalDeviceProperties(VkPhysicalDevice device,
                                   VkPhysicalDeviceProperties* properties) {
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  vkGetPhysicalDeviceProperties2(device, &all);
  *properties = all.properties;
}

void vkGetPhysicalDeviceMemoryProperties(VkPhysicalDevice,
                                         VkPhysicalDeviceMemoryProperties* properties) {
  *properties = memory_properties;
}

void vkGetPhysicalDeviceMemoryProperties2(VkPhysicalDevice,
                                          VkPhysicalDeviceMemoryProperties2* properties) {
  properties->memoryProperties = memory_properties;
}

void vkGetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice, std::uint32_t* count,
                                              VkQueueFamilyProperties* families) {
  answer(queue_families, count, families,
         [](auto& family, VkQueueFlags flags) { family = family_properties(flags); });
}

void vkGetPhysicalDeviceQueueFamilyProperties2(VkPhysicalDevice, std::uint32_t* count,
                                               VkQueueFamilyProperties2* families) {
  answer(queue_families, count, families, [](auto& family, VkQueueFlags flags) {
    family.queueFamilyProperties = family_properties(flags);
  });
}

}  // namespace coopref::icd
