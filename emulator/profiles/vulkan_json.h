// The key "vulkan" of a profile: what its device tells a Vulkan program beyond its forms.
#pragma once

#include "emulator/profiles/capabilities.h"
#include "emulator/support/json.h"

namespace coopref {

/// Names are those of the Vulkan registry, and only the driver can check them.
struct VulkanDevice {
  std::vector<std::string> extensions, features;
  std::vector<std::pair<std::string, JsonReader>> properties;  // which refer to the document
  std::vector<Form> matrices;  // of subgroup scope and one shape each, in the device's order
};

VulkanDevice read_vulkan_device(JsonReader json, const Capabilities& listed);

}  // namespace coopref
