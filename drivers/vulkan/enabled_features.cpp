#include "drivers/vulkan/enabled_features.h"

#include "device_runners/vulkan/module_needs.h"
#include "drivers/vulkan/device.h"

namespace coopref::icd {
namespace {

/// Why the module could not run if the device had only these features and extensions.
std::optional<std::string> lack_with(const Names& names, const Description& device,
                                     const spirv::Module& module) {
  const vulkan::DeviceFeatures features([&](auto extension) { return names.contains(extension); },
                                        [&](auto& all) { device.fill_features(&all, names); },
                                        true);
  VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES,
                                         &v12};
  device.fill_properties(&v11);
  try {
    vulkan::require_features(module, {features, v11, v12});
  } catch (const vulkan::MissingSupport& lack) {
    return lack.what();
  } catch (
      const Unsupported&) {  // such as a capability of images, which it may declare and not use
    return std::nullopt;
  }
  return std::nullopt;
}

/// No capability of SPIR-V stands for these two features.
Names needs_of_matrices(const Description& device, const spirv::Pipeline& pipeline) {
  const Capabilities fixed{.forms = device.fixed_forms};
  const Launch& launch = pipeline.code.program.launch;
  Names needs;
  for (const MatrixType& type : pipeline.summary.matrices) {
    if (!pipeline.profile.capabilities.lists(type, launch)) continue;  // the machine reports it
    if (type.scope == Scope::workgroup) needs.emplace("cooperativeMatrixWorkgroupScope");
    if (!fixed.lists(type, launch)) needs.emplace("cooperativeMatrixFlexibleDimensions");
  }
  return needs;
}

}  // namespace

std::vector<MissingFeature> find_missing_features(const Device& device,
                                                  const spirv::Pipeline& pipeline, bool is_valid) {
  const Description& description = device.description;
  const auto lack = [&](const Names& names) {
    return lack_with(names, description, pipeline.module);
  };
  Names enabled = device.enabled;
  // Only the validator can tell whether a module needs these.
  if (!is_valid)
    enabled.insert({"scalarBlockLayout", "workgroupMemoryExplicitLayoutScalarBlockLayout"});
  Names needs = needs_of_matrices(description, pipeline);
  if (lack(enabled)) {
    if (auto message = lack(description.offered)) return {{"", std::move(*message)}};
    // Of all that is offered, what the module cannot do without is what it needs.
    Names kept = description.offered;
    for (const std::string& name : description.offered) {
      if (enabled.contains(name)) continue;
      kept.erase(name);
      if (lack(kept)) needs.insert(*kept.insert(name).first);
    }
  }
  std::vector<MissingFeature> missing;
  for (const std::string& name : needs) {
    if (enabled.contains(name) || !description.offered.contains(name)) continue;
    missing.push_back(
        {name, fmt::format("the shader needs {}, which the program did not enable", name)});
  }
  return missing;
}

}  // namespace coopref::icd
