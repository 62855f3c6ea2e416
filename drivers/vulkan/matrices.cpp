#include "drivers/vulkan/matrices.h"

#include "device_runners/vulkan/component_types.h"
#include "drivers/vulkan/device.h"

namespace coopref::icd {
namespace {

const std::pair<VkComponentTypeKHR, Type>* find_component(Type type) {
  const auto* found = std::ranges::find(vulkan::component_types, type,
                                        &std::pair<VkComponentTypeKHR, Type>::second);
  return found == std::end(vulkan::component_types) ? nullptr : found;
}

template <class Entry>
void put_types(Entry& entry, const Form& form) {
  entry.AType = find_component(form.types.a)->first;
  entry.BType = find_component(form.types.b)->first;
  entry.CType = entry.ResultType = find_component(form.types.accumulator)->first;
  entry.saturatingAccumulation = form.saturating;
  entry.scope = form.scope == Scope::subgroup ? VK_SCOPE_SUBGROUP_KHR : VK_SCOPE_WORKGROUP_KHR;
}

}  // namespace

bool has_vulkan_types(const Form& form) {
  const auto& [a, b, accumulator] = form.types;
  return find_component(a) && find_component(b) && find_component(accumulator);
}

Profile listed_profile(const Description& device) {
  Profile profile = device.profile;
  std::vector<Form>& forms = profile.capabilities.forms = device.fixed_forms;
  forms.insert(forms.end(), device.flexible_forms.begin(), device.flexible_forms.end());
  return profile;
}

VkResult vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR(
    VkPhysicalDevice device, std::uint32_t* count, VkCooperativeMatrixPropertiesKHR* entries) {
  return answer(device->description.fixed_forms, count, entries, [](auto& entry, const Form& form) {
    put_types(entry, form);
    entry.MSize = form.shape.m;
    entry.NSize = form.shape.n;
    entry.KSize = form.shape.k;
  });
}

VkResult vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV(
    VkPhysicalDevice device, std::uint32_t* count,
    VkCooperativeMatrixFlexibleDimensionsPropertiesNV* entries) {
  const auto put = [](auto& entry, const Form& form) {
    put_types(entry, form);
    entry.MGranularity = form.shape.m;
    entry.NGranularity = form.shape.n;
    entry.KGranularity = form.shape.k;
    entry.workgroupInvocations = form.invocations;
  };
  return answer(device->description.flexible_forms, count, entries, put);
}

}  // namespace coopref::icd
