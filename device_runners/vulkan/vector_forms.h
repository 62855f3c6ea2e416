// What a device lists of VK_NV_cooperative_vector.
#pragma once

#include "device_runners/vulkan/device_features.h"
#include "emulator/profiles/capabilities.h"

namespace coopref::vulkan {

/// Nothing unless compute shaders can use cooperative vectors.
VectorCapabilities read_vector_forms(const Instance& vk, VkPhysicalDevice device,
                                     const DeviceFeatures& features);

}  // namespace coopref::vulkan
