// What a Vulkan device offers.
#pragma once

#include <span>

#include "device_runners/runner.h"
#include "device_runners/vulkan/instance.h"

namespace coopref::vulkan {

class PhysicalDevice {
 public:
  /// Counts the devices that have cooperative matrices, GPUs before software drivers.
  PhysicalDevice(const Instance& vk, std::uint32_t index, bool robust = false);
  PhysicalDevice(const PhysicalDevice&) = delete;

  /// Throws Unsupported if the module declares a capability that the device lacks.
  void require_capabilities(std::span<const std::uint32_t> spirv) const;

  VkPhysicalDevice handle;
  DeviceInfo info;
  VkPhysicalDeviceLimits limits{};
  bool can_pin_subgroup_size = false;
  // All that the device offers and the runner can use, ready for vkCreateDevice.
  std::vector<const char*> extensions;
  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan12Features features12{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};

 private:
  void read_features(const Instance& vk, bool robust);
  void read_properties(const Instance& vk);
  void read_forms(const Instance& vk);

  VkPhysicalDeviceVulkan11Features features11_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan13Features features13_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrix_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
  VkPhysicalDeviceCooperativeMatrix2FeaturesNV matrix2_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_FEATURES_NV};
  VkPhysicalDeviceShaderBfloat16FeaturesKHR bfloat16_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR};
  VkPhysicalDeviceShaderFloat8FeaturesEXT float8_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT8_FEATURES_EXT};
  bool has_matrix2_ = false;
};

}  // namespace coopref::vulkan
