// A SPIR-V module against the features of a device, by the appendix "Vulkan Environment for
// SPIR-V". A driver may do anything with a module that needs more than is enabled.
#pragma once

#include "coopref/error.h"
#include "device_runners/vulkan/device_features.h"
#include "emulator/spirv/module.h"

namespace coopref::vulkan {

/// All of a device that decides which modules it takes.
struct DeviceSupport {
  const DeviceFeatures& features;
  const VkPhysicalDeviceVulkan11Properties& v11;
  const VkPhysicalDeviceVulkan12Properties& v12;
};

struct MissingSupport : Unsupported {
  using Unsupported::Unsupported;
};

/// Throws MissingSupport, with the first thing that the module needs and the device lacks, or
/// Unsupported for a need that is not known here.
void require_features(const spirv::Module& module, const DeviceSupport& device);

}  // namespace coopref::vulkan
