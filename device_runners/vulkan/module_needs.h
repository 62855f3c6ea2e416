// A SPIR-V module against the features of a device, by the appendix "Vulkan Environment for
// SPIR-V". A driver may do anything with a module that needs more than is enabled.
#pragma once

#include "device_runners/vulkan/physical_device.h"
#include "emulator/spirv/module.h"

namespace coopref::vulkan {

/// Throws Unsupported, with the first thing that the module needs and the device lacks.
void require_features(const spirv::Module& module, const PhysicalDevice& device);

}  // namespace coopref::vulkan
