// Command pools, and the commands that only set state.
#include "drivers/vulkan/command_buffer.h"

#include "drivers/vulkan/pool.h"

struct VkCommandPool_T : coopref::icd::Pool<VkCommandBuffer_T> {};

namespace coopref::icd {
namespace {

/// A push keeps the descriptors of earlier ones, as long as the layout stays.
DescriptorSet& pushed_set(CommandBuffer& commands, const PipelineLayout& layout,
                          std::uint32_t number) {
  DescriptorSet &set = commands.bound.sets[number], fresh = layout.sets.at(number);
  for (auto& [place, descriptor] : fresh.descriptors) {
    if (set.descriptors.contains(place)) descriptor.range = set.descriptors[place].range;
  }
  return set = std::move(fresh);
}

}  // namespace

VkResult vkCreateCommandPool(VkDevice, const VkCommandPoolCreateInfo*, Callbacks,
                             VkCommandPool* pool) {
  return create(pool);
}

void vkDestroyCommandPool(VkDevice, VkCommandPool pool, Callbacks) { delete pool; }

VkResult vkResetCommandPool(VkDevice, VkCommandPool pool, VkCommandPoolResetFlags) {
  for (const auto& [commands, owned] : pool->objects) vkResetCommandBuffer(commands, 0);
  return VK_SUCCESS;
}

VkResult vkAllocateCommandBuffers(VkDevice, const VkCommandBufferAllocateInfo* info,
                                  VkCommandBuffer* buffers) {
  std::generate_n(buffers, info->commandBufferCount, [&] { return info->commandPool->allocate(); });
  return VK_SUCCESS;
}

void vkFreeCommandBuffers(VkDevice, VkCommandPool pool, std::uint32_t count,
                          const VkCommandBuffer* buffers) {
  pool->free({buffers, count});
}

VkResult vkResetCommandBuffer(VkCommandBuffer commands, VkCommandBufferResetFlags) {
  commands->commands.clear();
  commands->bound = {};
  return VK_SUCCESS;
}

VkResult vkBeginCommandBuffer(VkCommandBuffer commands, const VkCommandBufferBeginInfo*) {
  return vkResetCommandBuffer(commands, 0);
}

void vkCmdExecuteCommands(VkCommandBuffer commands, std::uint32_t count,
                          const VkCommandBuffer* secondaries) {
  for (VkCommandBuffer secondary : std::span(secondaries, count))
    commands->record([secondary](Queue& queue) { secondary->run(queue); });
}

void vkCmdBindPipeline(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipeline pipeline) {
  if (point == VK_PIPELINE_BIND_POINT_COMPUTE) commands->bound.pipeline = pipeline;
}

/// No set can be updated after it is bound, so a copy will do.
void vkCmdBindDescriptorSets(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipelineLayout,
                             std::uint32_t first, std::uint32_t count, const VkDescriptorSet* sets,
                             std::uint32_t offset_count, const std::uint32_t* dynamic_offsets) {
  if (point != VK_PIPELINE_BIND_POINT_COMPUTE) return;
  std::span offsets(dynamic_offsets, offset_count);
  for (std::uint32_t i = 0; i < count; ++i) {
    if (sets[i]) (commands->bound.sets[first + i] = *sets[i]).apply_offsets(offsets);
  }
}

void vkCmdPushDescriptorSet(VkCommandBuffer commands, VkPipelineBindPoint point,
                            VkPipelineLayout layout, std::uint32_t number, std::uint32_t count,
                            const VkWriteDescriptorSet* writes) {
  if (point != VK_PIPELINE_BIND_POINT_COMPUTE) return;
  DescriptorSet& set = pushed_set(*commands, *layout, number);
  for (const auto& write : std::span(writes, count)) set.write(write);
}

void vkCmdPushDescriptorSetWithTemplate(VkCommandBuffer commands, VkDescriptorUpdateTemplate update,
                                        VkPipelineLayout layout, std::uint32_t number,
                                        const void* data) {
  update->apply(pushed_set(*commands, *layout, number), data);
}

void vkCmdPushConstants(VkCommandBuffer commands, VkPipelineLayout, VkShaderStageFlags stages,
                        std::uint32_t offset, std::uint32_t size, const void* values) {
  if ((stages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) return;
  Bytes& bytes = commands->bound.push_constants;
  bytes.resize(std::max(bytes.size(), std::size_t{offset} + size));
  std::copy_n(static_cast<const std::uint8_t*>(values), size, bytes.begin() + offset);
}

void vkCmdBeginDebugUtilsLabelEXT(VkCommandBuffer commands, const VkDebugUtilsLabelEXT* label) {
  commands->bound.labels.emplace_back(label->pLabelName);
}

/// The label may have begun in another command buffer.
void vkCmdEndDebugUtilsLabelEXT(VkCommandBuffer commands) {
  if (!commands->bound.labels.empty()) commands->bound.labels.pop_back();
}

}  // namespace coopref::icd
