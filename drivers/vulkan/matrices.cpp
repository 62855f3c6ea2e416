#include "drivers/vulkan/matrices.h"

#include "device_runners/vulkan/component_types.h"
#include "drivers/vulkan/device.h"

namespace coopref::icd {
namespace {

using vulkan::name_of_component;

template <class Entry>
void put_types(Entry& entry, const Form& form) {
  entry.AType = name_of_component(form.types.a).value();
  entry.BType = name_of_component(form.types.b).value();
  entry.CType = entry.ResultType = name_of_component(form.types.accumulator).value();
  entry.saturatingAccumulation = form.saturating;
  entry.scope = form.scope == Scope::subgroup ? VK_SCOPE_SUBGROUP_KHR : VK_SCOPE_WORKGROUP_KHR;
}

}  // namespace

bool has_vulkan_types(const Form& form) {
  const auto& [a, b, accumulator] = form.types;
  return name_of_component(a) && name_of_component(b) && name_of_component(accumulator);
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
