// Pipeline barriers and events. Commands run in order, so these matter only to the checks.
#include "drivers/vulkan/command_buffer.h"
#include "drivers/vulkan/device.h"

struct VkEvent_T {
  bool is_set = false;
  coopref::icd::Hazards::Scope scope;
};

namespace coopref::icd {
namespace {

using Dependencies = std::vector<Dependency>;

/// For a barrier of either version.
template <class Barrier>
Dependency dependency_of(const Barrier& barrier, VkPipelineStageFlags2 source,
                         VkPipelineStageFlags2 target) {
  Dependency dependency{source, barrier.srcAccessMask, target, barrier.dstAccessMask};
  if constexpr (requires { barrier.buffer; })
    dependency.range = barrier.buffer->range(barrier.offset, barrier.size);
  if constexpr (requires { barrier.image; }) dependency.range = BufferRange{};
  return dependency;
}

Dependencies dependencies_of(VkPipelineStageFlags source, VkPipelineStageFlags target,
                             std::span<const VkMemoryBarrier> global,
                             std::span<const VkBufferMemoryBarrier> of_buffers) {
  Dependencies all = {{source, 0, target, 0}};
  for (const auto& barrier : global) all.push_back(dependency_of(barrier, source, target));
  for (const auto& barrier : of_buffers) all.push_back(dependency_of(barrier, source, target));
  return all;
}

Dependencies dependencies_of(const VkDependencyInfo& info) {
  Dependencies all;
  const auto add = [&](const auto* barriers, std::uint32_t count) {
    for (const auto& barrier : std::span(barriers, count))
      all.push_back(dependency_of(barrier, barrier.srcStageMask, barrier.dstStageMask));
  };
  add(info.pMemoryBarriers, info.memoryBarrierCount);
  add(info.pBufferMemoryBarriers, info.bufferMemoryBarrierCount);
  add(info.pImageMemoryBarriers, info.imageMemoryBarrierCount);
  return all;
}

void record_barrier(CommandBuffer& commands, Dependencies dependencies, VkEvent after = nullptr) {
  commands.record([after, all = std::move(dependencies)](Queue& queue) {
    queue.device.hazards.depend(queue.index, all, after ? &after->scope : nullptr);
  });
}

void record_signal(CommandBuffer& commands, VkEvent event, VkPipelineStageFlags2 stages) {
  commands.record([=](Queue& queue) {
    if (!event->is_set) *event = {true, queue.device.hazards.set_event(queue.index, stages)};
  });
}

VkResult set_from_host(Device& device, VkEvent event, bool is_set) {
  const std::scoped_lock lock(device.mutex);
  if (event->is_set != is_set) *event = {is_set};
  return VK_SUCCESS;
}

}  // namespace

void vkCmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags source,
                          VkPipelineStageFlags target, VkDependencyFlags, std::uint32_t count,
                          const VkMemoryBarrier* global, std::uint32_t buffer_count,
                          const VkBufferMemoryBarrier* of_buffers, std::uint32_t,
                          const VkImageMemoryBarrier*) {
  record_barrier(*commands,
                 dependencies_of(source, target, {global, count}, {of_buffers, buffer_count}));
}

void vkCmdPipelineBarrier2(VkCommandBuffer commands, const VkDependencyInfo* info) {
  record_barrier(*commands, dependencies_of(*info));
}

VkResult vkCreateEvent(VkDevice, const VkEventCreateInfo*, Callbacks, VkEvent* event) {
  return create(event);
}

void vkDestroyEvent(VkDevice, VkEvent event, Callbacks) { delete event; }

VkResult vkSetEvent(VkDevice device, VkEvent event) { return set_from_host(*device, event, true); }

VkResult vkResetEvent(VkDevice device, VkEvent event) {
  return set_from_host(*device, event, false);
}

VkResult vkGetEventStatus(VkDevice device, VkEvent event) {
  const std::scoped_lock lock(device->mutex);
  device->hazards.await_on_host(event->scope);
  return device->lost ? VK_ERROR_DEVICE_LOST : event->is_set ? VK_EVENT_SET : VK_EVENT_RESET;
}

void vkCmdSetEvent(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags stages) {
  record_signal(*commands, event, stages);
}

void vkCmdSetEvent2(VkCommandBuffer commands, VkEvent event, const VkDependencyInfo* info) {
  VkPipelineStageFlags2 stages = 0;
  for (const Dependency& dependency : dependencies_of(*info)) stages |= dependency.source_stages;
  record_signal(*commands, event, stages);
}

void vkCmdResetEvent2(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags2) {
  commands->record([=](Queue&) { *event = {}; });
}

void vkCmdResetEvent(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags stages) {
  vkCmdResetEvent2(commands, event, stages);
}

// The host must set an event before it submits the wait, and no other queue can set it. So these
// never have to wait.
void vkCmdWaitEvents(VkCommandBuffer commands, std::uint32_t event_count, const VkEvent* events,
                     VkPipelineStageFlags source, VkPipelineStageFlags target, std::uint32_t count,
                     const VkMemoryBarrier* global, std::uint32_t buffer_count,
                     const VkBufferMemoryBarrier* of_buffers, std::uint32_t,
                     const VkImageMemoryBarrier*) {
  const Dependencies all =
      dependencies_of(source, target, {global, count}, {of_buffers, buffer_count});
  for (VkEvent event : std::span(events, event_count)) record_barrier(*commands, all, event);
}

void vkCmdWaitEvents2(VkCommandBuffer commands, std::uint32_t count, const VkEvent* events,
                      const VkDependencyInfo* infos) {
  for (std::uint32_t i = 0; i < count; ++i)
    record_barrier(*commands, dependencies_of(infos[i]), events[i]);
}

}  // namespace coopref::icd
