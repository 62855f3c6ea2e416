#include "drivers/vulkan/queue.h"

#include "drivers/common/session.h"
#include "drivers/vulkan/command_buffer.h"
#include "drivers/vulkan/device.h"

namespace coopref::icd {
namespace {

constexpr VkPipelineStageFlags2 all_commands = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;

bool can_start(const Batch& batch) {
  return std::ranges::all_of(batch.waits,
                             [](const auto& wait) { return wait.semaphore->value >= wait.value; });
}

void run_batch(Queue& queue, const Batch& batch) {
  Hazards& hazards = queue.device.hazards;
  for (const auto& wait : batch.waits)
    hazards.await_on_queue(queue.index, wait.stageMask, wait.semaphore->scope_at(wait.value));
  for (VkCommandBuffer commands : batch.command_buffers) commands->run(queue);
  for (const auto& signal : batch.signals)
    signal.semaphore->signal(signal.value, hazards.signal(queue.index, signal.stageMask));
  if (batch.fence) {
    batch.fence->signaled = true;
    batch.fence->scope = hazards.signal(queue.index, all_commands);
  }
}

/// Runs all that no longer waits.
VkResult make_progress(Device& device) {
  const auto is_ready = [](const Queue& queue) {
    return !queue.waiting.empty() && can_start(queue.waiting.front());
  };
  // Those who wait wake only once the lock is free.
  device.progressed.notify_all();
  while (!device.lost) {
    const auto queue = std::ranges::find_if(device.queues, is_ready);
    if (queue == device.queues.end()) return VK_SUCCESS;
    device.lost = true;  // if a command throws
    run_batch(*queue, queue->waiting.front());
    queue->waiting.pop_front();
    device.lost = false;
  }
  return VK_ERROR_DEVICE_LOST;
}

VkResult submit(Queue& queue, std::vector<Batch> batches, VkFence fence) {
  const std::scoped_lock lock(queue.device.mutex);
  if (fence) batches.push_back({.fence = fence});
  for (Batch& batch : batches) {
    for (auto& wait : batch.waits) {
      if (!wait.semaphore->is_timeline) wait.value = ++wait.semaphore->submitted_waits;
    }
    for (auto& signal : batch.signals) {
      if (!signal.semaphore->is_timeline) signal.value = ++signal.semaphore->submitted_signals;
    }
    queue.waiting.push_back(std::move(batch));
  }
  return make_progress(queue.device);
}

/// Waits until all of `count` things have happened, or one. `scope_of(i)` is null for one that has
/// not, and otherwise what the host then knows to be complete.
template <class ScopeOf>
VkResult await(Device& device, std::uint32_t count, bool all, std::uint64_t nanoseconds,
               ScopeOf scope_of) {
  const auto is_over = [&] {
    std::uint32_t happened = 0;
    for (std::uint32_t i = 0; i < count; ++i) happened += scope_of(i) != nullptr;
    return device.lost || happened >= (all ? count : 1);
  };
  const std::chrono::nanoseconds limit(std::min<std::uint64_t>(nanoseconds, INT64_MAX / 2));
  std::unique_lock lock(device.mutex);
  if (!device.progressed.wait_for(lock, limit, is_over)) return VK_TIMEOUT;
  if (device.lost) return VK_ERROR_DEVICE_LOST;
  for (std::uint32_t i = 0; i < count; ++i) {
    if (const Hazards::Scope* scope = scope_of(i)) device.hazards.await_on_host(*scope);
  }
  return VK_SUCCESS;
}

}  // namespace

void Queue::note(std::vector<CommandAccess> accesses) {
  using namespace drivers;
  if (accesses.empty() || !Session::get().settings.checks) return;
  const std::string command = accesses.front().kernel;
  for (const auto& [earlier, message] : device.hazards.add(index, std::move(accesses))) {
    Session::get().report({Severity::breach, std::string(name_of(HostRule::missing_barrier)),
                           command, earlier, message});
  }
}

VkResult vkQueueSubmit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* infos,
                       VkFence fence) {
  std::vector<Batch> batches;
  for (const VkSubmitInfo& info : std::span(infos, count)) {
    const auto* values = extension_of<const VkTimelineSemaphoreSubmitInfo>(
        info, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    Batch& batch = batches.emplace_back();
    for (std::uint32_t i = 0; i < info.waitSemaphoreCount; ++i) {
      const bool has_value = values && i < values->waitSemaphoreValueCount;
      batch.waits.push_back({.semaphore = info.pWaitSemaphores[i],
                             .value = has_value ? values->pWaitSemaphoreValues[i] : 0,
                             .stageMask = info.pWaitDstStageMask[i]});
    }
    for (std::uint32_t i = 0; i < info.signalSemaphoreCount; ++i) {
      const bool has_value = values && i < values->signalSemaphoreValueCount;
      batch.signals.push_back({.semaphore = info.pSignalSemaphores[i],
                               .value = has_value ? values->pSignalSemaphoreValues[i] : 0,
                               .stageMask = all_commands});
    }
    std::copy_n(info.pCommandBuffers, info.commandBufferCount,
                std::back_inserter(batch.command_buffers));
  }
  return submit(*queue, std::move(batches), fence);
}

VkResult vkQueueSubmit2(VkQueue queue, std::uint32_t count, const VkSubmitInfo2* infos,
                        VkFence fence) {
  std::vector<Batch> batches;
  for (const VkSubmitInfo2& info : std::span(infos, count)) {
    Batch& batch = batches.emplace_back();
    std::copy_n(info.pWaitSemaphoreInfos, info.waitSemaphoreInfoCount,
                std::back_inserter(batch.waits));
    std::copy_n(info.pSignalSemaphoreInfos, info.signalSemaphoreInfoCount,
                std::back_inserter(batch.signals));
    for (const auto& each : std::span(info.pCommandBufferInfos, info.commandBufferInfoCount))
      batch.command_buffers.push_back(each.commandBuffer);
  }
  return submit(*queue, std::move(batches), fence);
}

VkResult vkQueueWaitIdle(VkQueue queue) {
  Hazards::Scope scope;
  return await(queue->device, 1, true, UINT64_MAX, [&](std::uint32_t) {
    return queue->waiting.empty()
               ? &(scope = queue->device.hazards.signal(queue->index, all_commands))
               : nullptr;
  });
}

VkResult vkDeviceWaitIdle(VkDevice device) {
  VkResult result = VK_SUCCESS;
  for (VkQueue_T& queue : device->queues) result = vkQueueWaitIdle(&queue);
  return result;
}

VkResult vkCreateFence(VkDevice, const VkFenceCreateInfo* info, Callbacks, VkFence* fence) {
  return create(fence, (info->flags & VK_FENCE_CREATE_SIGNALED_BIT) != 0);
}

void vkDestroyFence(VkDevice, VkFence fence, Callbacks) { delete fence; }

VkResult vkResetFences(VkDevice device, std::uint32_t count, const VkFence* fences) {
  const std::scoped_lock lock(device->mutex);
  for (VkFence fence : std::span(fences, count)) fence->signaled = false;
  return VK_SUCCESS;
}

VkResult vkWaitForFences(VkDevice device, std::uint32_t count, const VkFence* fences, VkBool32 all,
                         std::uint64_t nanoseconds) {
  return await(*device, count, all, nanoseconds,
               [&](std::uint32_t i) { return fences[i]->signaled ? &fences[i]->scope : nullptr; });
}

VkResult vkGetFenceStatus(VkDevice device, VkFence fence) {
  const VkResult result = vkWaitForFences(device, 1, &fence, VK_TRUE, 0);
  return result == VK_TIMEOUT ? VK_NOT_READY : result;
}

void Semaphore::signal(std::uint64_t to, Hazards::Scope scope) {
  constexpr std::size_t most_kept = 256;
  // A wait for this value comes after the earlier signals too.
  if (is_timeline) {
    constexpr std::ptrdiff_t most_accesses = 1 << 14;
    Hazards::Scope both;
    std::ranges::set_union(scopes.rbegin()->second, scope, std::back_inserter(both));
    scope.assign(both.end() - std::min(most_accesses, std::ssize(both)), both.end());
  }
  scopes[value = to] = std::move(scope);
  if (scopes.size() > most_kept) scopes.erase(scopes.begin());
}

const Hazards::Scope& Semaphore::scope_at(std::uint64_t awaited) const {
  return scopes.lower_bound(awaited)->second;
}

VkResult vkCreateSemaphore(VkDevice, const VkSemaphoreCreateInfo* info, Callbacks,
                           VkSemaphore* semaphore) {
  const auto* type = extension_of<const VkSemaphoreTypeCreateInfo>(
      *info, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
  return create(semaphore, type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE,
                type ? type->initialValue : 0);
}

void vkDestroySemaphore(VkDevice, VkSemaphore semaphore, Callbacks) { delete semaphore; }

VkResult vkSignalSemaphore(VkDevice device, const VkSemaphoreSignalInfo* info) {
  const std::scoped_lock lock(device->mutex);
  info->semaphore->signal(info->value, {});
  return make_progress(*device);
}

VkResult vkWaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo* info,
                          std::uint64_t nanoseconds) {
  const bool all = (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT) == 0;
  return await(*device, info->semaphoreCount, all, nanoseconds, [&](std::uint32_t i) {
    const Semaphore& semaphore = *info->pSemaphores[i];
    return semaphore.value >= info->pValues[i] ? &semaphore.scope_at(info->pValues[i]) : nullptr;
  });
}

VkResult vkGetSemaphoreCounterValue(VkDevice device, VkSemaphore semaphore, std::uint64_t* value) {
  return await(*device, 1, true, 0,
               [&](std::uint32_t) { return &semaphore->scope_at(*value = semaphore->value); });
}

}  // namespace coopref::icd
