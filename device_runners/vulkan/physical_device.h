// What a Vulkan device offers.
#pragma once

#include "device_runners/runner.h"
#include "device_runners/vulkan/module_needs.h"

namespace coopref::vulkan {

class PhysicalDevice {
 public:
  /// Counts the devices that have cooperative matrices, GPUs before software drivers.
  PhysicalDevice(const Instance& vk, std::uint32_t index, bool robust);
  PhysicalDevice(const PhysicalDevice&) = delete;

  bool can_require_subgroup_size() const {
    return v13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT;
  }

  DeviceSupport offer() const { return {features, v11, v12}; }

  VkPhysicalDevice handle;
  DeviceFeatures features;
  DeviceInfo info;
  std::uint32_t compute_family = 0;
  VkPhysicalDeviceLimits limits{};
  VkPhysicalDeviceMemoryProperties memory{};
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceVulkan13Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
  VkPhysicalDeviceCooperativeMatrix2PropertiesNV matrix2{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_PROPERTIES_NV};

 private:
  void read_properties(const Instance& vk);
  void find_compute_family(const Instance& vk);
  void describe_dialect();
  void list_capabilities();
  void read_forms(const Instance& vk);
  void read_maintenance1_forms(const Instance& vk);
};

}  // namespace coopref::vulkan
