#include "device_runners/vulkan/device_features.h"

#include <algorithm>

namespace coopref::vulkan {

DeviceFeatures::DeviceFeatures(const std::function<bool(std::string_view)>& offers_extension,
                               const std::function<void(VkPhysicalDeviceFeatures2&)>& query,
                               bool robust) {
  const auto chain = [&](auto& features, VkStructureType type) {
    features.sType = type;
    link(all.pNext, features);
  };
  const auto enable = [&](const char* extension) {
    if (offers_extension(extension)) extensions.push_back(extension);
  };
  const auto add = [&](const char* extension, auto& features, VkStructureType type) {
    enable(extension);
    if (has(extension)) chain(features, type);
  };
  all.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
  chain(v11, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
  chain(v12, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  chain(v13, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
  add("VK_KHR_cooperative_matrix", matrix,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR);
  add("VK_NV_cooperative_matrix2", matrix2,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_FEATURES_NV);
  add("VK_EXT_cooperative_matrix_maintenance1", maintenance1, maintenance1.sType);
  add("VK_NV_cooperative_matrix_decode_vector", decode_vector, decode_vector.sType);
  add("VK_NV_cooperative_vector", vector,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_VECTOR_FEATURES_NV);
  add("VK_EXT_shader_long_vector", long_vector,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_LONG_VECTOR_FEATURES_EXT);
  add("VK_KHR_shader_bfloat16", bfloat16,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR);
  add("VK_EXT_shader_float8", float8, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT8_FEATURES_EXT);
  add("VK_EXT_shader_atomic_float", atomic_float,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT);
  add("VK_EXT_shader_atomic_float2", atomic_float2,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT);
  add("VK_KHR_shader_expect_assume", expect_assume,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_EXPECT_ASSUME_FEATURES);
  add("VK_KHR_shader_float_controls2", float_controls2,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT_CONTROLS_2_FEATURES);
  add("VK_KHR_shader_maximal_reconvergence", reconvergence,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR);
  add("VK_KHR_shader_relaxed_extended_instruction", relaxed_instruction,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_RELAXED_EXTENDED_INSTRUCTION_FEATURES_KHR);
  add("VK_EXT_shader_replicated_composites", replicated,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_REPLICATED_COMPOSITES_FEATURES_EXT);
  add("VK_KHR_shader_subgroup_rotate", rotate,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_ROTATE_FEATURES);
  add("VK_KHR_shader_subgroup_uniform_control_flow", uniform_control_flow,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR);
  add("VK_KHR_workgroup_memory_explicit_layout", explicit_layout,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR);
  enable("VK_GOOGLE_decorate_string");
  enable("VK_GOOGLE_hlsl_functionality1");
  enable("VK_GOOGLE_user_type");
  query(all);

  if (robust) {
    // Not every device can have both (VUID-VkDeviceCreateInfo-robustBufferAccess-10247).
    v12.descriptorBindingUniformBufferUpdateAfterBind = VK_FALSE;
    v12.descriptorBindingStorageBufferUpdateAfterBind = VK_FALSE;
    v12.descriptorBindingUniformTexelBufferUpdateAfterBind = VK_FALSE;
    v12.descriptorBindingStorageTexelBufferUpdateAfterBind = VK_FALSE;
  } else {
    // Robust access would hide stray accesses, and changes the code that a driver generates.
    all.features.robustBufferAccess = matrix.cooperativeMatrixRobustBufferAccess = VK_FALSE;
  }
}

bool DeviceFeatures::has(std::string_view extension) const {
  return std::ranges::count(extensions, extension) > 0;
}

}  // namespace coopref::vulkan
