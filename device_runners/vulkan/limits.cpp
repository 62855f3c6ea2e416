#include "device_runners/vulkan/limits.h"

#include <algorithm>

#include "device_runners/limit.h"

namespace coopref::vulkan {
namespace {

/// A scope that is specialized counts by its default.
bool has_workgroup_scope(const spirv::Module& module) {
  return std::ranges::any_of(module.instructions(), [&](const spirv::Instruction& in) {
    if (in.opcode != spv::Op::OpTypeCooperativeMatrixKHR) return false;
    const spirv::Instruction& scope = module.definition(in[1]);
    return (scope.opcode == spv::Op::OpConstant || scope.opcode == spv::Op::OpSpecConstant) &&
           static_cast<spv::Scope>(scope[0]) == spv::Scope::Workgroup;
  });
}

void require_subgroup_size(const Kernel& kernel, const spirv::Module& module,
                           const PhysicalDevice& device) {
  if (std::ranges::count(device.info.capabilities.subgroup_sizes, kernel.subgroup_size) == 0)
    throw Unsupported(fmt::format("the device has no subgroups of {}", kernel.subgroup_size));
  // From SPIR-V 1.6 on, a driver may choose any of its sizes unless one is required.
  constexpr std::uint32_t version_1_6 = 0x10600;
  if (!device.can_require_subgroup_size() && module.words()[1] >= version_1_6 &&
      device.v13.minSubgroupSize != device.v13.maxSubgroupSize)
    throw Unsupported("the device has several subgroup sizes, and none can be required");
}

}  // namespace

void require_launch(const Kernel& kernel, const spirv::Module& module,
                    const PhysicalDevice& device) {
  const VkPhysicalDeviceLimits& limits = device.limits;
  std::uint64_t invocations = 1;
  for (int axis = 0; axis < 3; ++axis) {
    require_within(kernel.workgroups[axis], fmt::format("workgroups along {}", "XYZ"[axis]),
                   limits.maxComputeWorkGroupCount[axis]);
    require_within(kernel.local_size[axis], fmt::format("invocations along {}", "XYZ"[axis]),
                   limits.maxComputeWorkGroupSize[axis]);
    invocations *= kernel.local_size[axis];
  }
  require_within(invocations, "invocations", limits.maxComputeWorkGroupInvocations);
  require_subgroup_size(kernel, module, device);
  if (device.can_require_subgroup_size()) {  // VUID-VkPipelineShaderStageCreateInfo-pNext-02756
    require_within(invocations, "invocations",
                   std::uint64_t{kernel.subgroup_size} * device.v13.maxComputeWorkgroupSubgroups);
  }
  if (has_workgroup_scope(module)) {  // VUID-VkPipelineShaderStageCreateInfo-module-10169
    require_within(invocations, "invocations at workgroup scope",
                   device.matrix2.cooperativeMatrixWorkgroupScopeMaxWorkgroupSize);
  }
}

void require_descriptors(const Kernel& kernel, const PhysicalDevice& device) {
  const VkPhysicalDeviceLimits& limits = device.limits;
  const std::size_t uniform = std::ranges::count(kernel.bindings, true, &Kernel::Binding::uniform);
  require_within(
      uniform, "uniform buffers",
      std::min(limits.maxPerStageDescriptorUniformBuffers, limits.maxDescriptorSetUniformBuffers));
  require_within(
      kernel.bindings.size() - uniform, "storage buffers",
      std::min(limits.maxPerStageDescriptorStorageBuffers, limits.maxDescriptorSetStorageBuffers));
  require_within(kernel.bindings.size(), "bindings",
                 std::min(limits.maxPerStageResources, device.v11.maxPerSetDescriptors));
  for (const Kernel::Binding& binding : kernel.bindings)
    require_within(binding.set + 1ULL, "descriptor sets", limits.maxBoundDescriptorSets);
  require_within(kernel.push_constants.size(), "bytes of push constants",
                 limits.maxPushConstantsSize);
}

void require_ranges(const Kernel& kernel, const Buffers& buffers, const PhysicalDevice& device) {
  for (const Bytes& bytes : buffers)
    require_within(bytes.size(), "bytes in a buffer", device.v13.maxBufferSize);
  for (const auto& [set, binding, buffer, uniform] : kernel.bindings) {
    if (buffers.at(buffer).empty()) throw Unsupported("Vulkan has no empty buffers");
    require_within(
        buffers[buffer].size(), uniform ? "bytes in a uniform buffer" : "bytes in a storage buffer",
        uniform ? device.limits.maxUniformBufferRange : device.limits.maxStorageBufferRange);
  }
}

}  // namespace coopref::vulkan
