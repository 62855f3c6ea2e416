// The extensions and features that the runner enables: all that the device offers of those that
// a case or the executor can use.
#pragma once

#include <functional>
#include <string_view>

#include "device_runners/vulkan/instance.h"

namespace coopref::vulkan {

/// `all` and `extensions` are ready for vkCreateDevice. An absent extension has no feature set.
struct DeviceFeatures {
  DeviceFeatures(const std::function<bool(std::string_view)>& offers_extension,
                 const std::function<void(VkPhysicalDeviceFeatures2&)>& query, bool robust);
  DeviceFeatures(const DeviceFeatures&) = delete;

  bool has(std::string_view extension) const;

  std::vector<const char*> extensions;
  VkPhysicalDeviceFeatures2 all{};
  VkPhysicalDeviceVulkan11Features v11{};
  VkPhysicalDeviceVulkan12Features v12{};
  VkPhysicalDeviceVulkan13Features v13{};
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrix{};
  VkPhysicalDeviceCooperativeMatrix2FeaturesNV matrix2{};
  VkPhysicalDeviceCooperativeMatrixMaintenance1FeaturesEXT maintenance1{};
  VkPhysicalDeviceCooperativeMatrixDecodeVectorFeaturesNV decode_vector{};
  VkPhysicalDeviceCooperativeVectorFeaturesNV vector{};
  VkPhysicalDeviceShaderLongVectorFeaturesEXT long_vector{};
  VkPhysicalDeviceShaderBfloat16FeaturesKHR bfloat16{};
  VkPhysicalDeviceShaderFloat8FeaturesEXT float8{};
  // Only users' shaders need the rest.
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float{};
  VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT atomic_float2{};
  VkPhysicalDeviceShaderExpectAssumeFeatures expect_assume{};
  VkPhysicalDeviceShaderFloatControls2Features float_controls2{};
  VkPhysicalDeviceShaderMaximalReconvergenceFeaturesKHR reconvergence{};
  VkPhysicalDeviceShaderRelaxedExtendedInstructionFeaturesKHR relaxed_instruction{};
  VkPhysicalDeviceShaderReplicatedCompositesFeaturesEXT replicated{};
  VkPhysicalDeviceShaderSubgroupRotateFeatures rotate{};
  VkPhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR uniform_control_flow{};
  VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR explicit_layout{};
};

}  // namespace coopref::vulkan
