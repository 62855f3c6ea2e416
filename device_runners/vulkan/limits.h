// A kernel and its buffers against the limits of a device. Each function throws Unsupported.
// Matrix types and shared memory are in Capabilities, which those who make a kernel consult.
#pragma once

#include "device_runners/vulkan/physical_device.h"
#include "emulator/spirv/module.h"

namespace coopref::vulkan {

void require_launch(const Kernel& kernel, const spirv::Module& module,
                    const PhysicalDevice& device);
void require_descriptors(const Kernel& kernel, const PhysicalDevice& device);
void require_ranges(const Kernel& kernel, const Buffers& buffers, const PhysicalDevice& device);

}  // namespace coopref::vulkan
