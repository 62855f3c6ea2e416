#include "device_runners/vulkan/vector_forms.h"

#include "device_runners/vulkan/component_types.h"

namespace coopref::vulkan {
namespace {

/// Nothing for an entry with a type that cases lack.
std::optional<VectorForm> to_vector_form(const VkCooperativeVectorPropertiesNV& entry) {
  const bool is_signed = entry.inputInterpretation == VK_COMPONENT_TYPE_SINT8_PACKED_NV;
  const bool packed = is_signed || entry.inputInterpretation == VK_COMPONENT_TYPE_UINT8_PACKED_NV;
  const std::array types = {
      component_type(entry.inputType),
      packed ? is_signed ? Type::s8 : Type::u8 : component_type(entry.inputInterpretation),
      component_type(entry.matrixInterpretation), component_type(entry.biasInterpretation),
      component_type(entry.resultType)};
  if (std::ranges::any_of(types, [](const auto& type) { return !type || type == Type::bf16; }) ||
      (packed && types[0] != Type::u32))
    return std::nullopt;
  return VectorForm{{*types[0], *types[1], packed, *types[2], *types[3], *types[4]},
                    entry.transpose == VK_TRUE};
}

}  // namespace

VectorCapabilities read_vector_forms(const Instance& vk, VkPhysicalDevice device,
                                     const DeviceFeatures& features) {
  // A loader that is older than the extension may not find its query.
  const auto query = vk.GetPhysicalDeviceCooperativeVectorPropertiesNV;
  if (!features.vector.cooperativeVector || !query) return {};
  VkPhysicalDeviceCooperativeVectorPropertiesNV limits{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_VECTOR_PROPERTIES_NV};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &limits};
  vk.GetPhysicalDeviceProperties2(device, &all);
  if ((limits.cooperativeVectorSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) return {};

  VectorCapabilities listed{.max_components = limits.maxCooperativeVectorComponents};
  if (features.vector.cooperativeVectorTraining) {
    if (limits.cooperativeVectorTrainingFloat16Accumulation)
      listed.accumulated.push_back(Type::f16);
    if (limits.cooperativeVectorTrainingFloat32Accumulation)
      listed.accumulated.push_back(Type::f32);
  }
  for (const auto& entry : enumerate(
           "vkGetPhysicalDeviceCooperativeVectorPropertiesNV",
           VkCooperativeVectorPropertiesNV{VK_STRUCTURE_TYPE_COOPERATIVE_VECTOR_PROPERTIES_NV},
           [&](auto count, auto items) { return query(device, count, items); })) {
    if (const auto form = to_vector_form(entry)) listed.forms.push_back(*form);
  }
  return listed;
}

}  // namespace coopref::vulkan
