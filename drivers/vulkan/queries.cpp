// Timestamps, which tell the emulator's time and not the GPU's.
#include <chrono>

#include "drivers/vulkan/command_buffer.h"
#include "drivers/vulkan/device.h"
#include "drivers/vulkan/transfers.h"

struct VkQueryPool_T {
  explicit VkQueryPool_T(std::uint32_t count) : times(count) {}

  std::vector<std::optional<std::uint64_t>> times;
};

namespace coopref::icd {
namespace {

void reset_queries(VkQueryPool pool, std::uint32_t first, std::uint32_t count) {
  for (std::uint32_t i = first; i < first + count; ++i) pool->times.at(i).reset();
}

/// Calls `put(offset, bytes)` for each number that a query gives, and tells if it was available.
template <class Put>
bool put_result(const std::optional<std::uint64_t>& time, VkQueryResultFlags flags, Put put) {
  const std::size_t size = flags & VK_QUERY_RESULT_64_BIT ? 8 : 4;
  const auto put_number = [&](std::size_t offset, const std::uint64_t& number) {
    put(offset, std::span(reinterpret_cast<const std::uint8_t*>(&number), size));
  };
  if (time) put_number(0, *time);
  if (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) put_number(size, time.has_value());
  return time.has_value();
}

}  // namespace

VkResult vkCreateQueryPool(VkDevice, const VkQueryPoolCreateInfo* info, Callbacks,
                           VkQueryPool* pool) {
  return create(pool, info->queryCount);
}

void vkDestroyQueryPool(VkDevice, VkQueryPool pool, Callbacks) { delete pool; }

void vkResetQueryPool(VkDevice device, VkQueryPool pool, std::uint32_t first, std::uint32_t count) {
  const std::scoped_lock lock(device->mutex);
  reset_queries(pool, first, count);
}

void vkCmdResetQueryPool(VkCommandBuffer commands, VkQueryPool pool, std::uint32_t first,
                         std::uint32_t count) {
  commands->record([=](Queue&) { reset_queries(pool, first, count); });
}

void vkCmdWriteTimestamp2(VkCommandBuffer commands, VkPipelineStageFlags2, VkQueryPool pool,
                          std::uint32_t query) {
  commands->record([=](Queue&) {
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    pool->times.at(query) = now.count();
  });
}

void vkCmdWriteTimestamp(VkCommandBuffer commands, VkPipelineStageFlagBits stage, VkQueryPool pool,
                         std::uint32_t query) {
  vkCmdWriteTimestamp2(commands, stage, pool, query);
}

VkResult vkGetQueryPoolResults(VkDevice device, VkQueryPool pool, std::uint32_t first,
                               std::uint32_t count, std::size_t, void* data, VkDeviceSize stride,
                               VkQueryResultFlags flags) {
  std::unique_lock lock(device->mutex);
  VkResult result = VK_SUCCESS;
  for (std::uint32_t i = 0; i < count; ++i) {
    const auto& time = pool->times.at(first + i);
    if (flags & VK_QUERY_RESULT_WAIT_BIT)
      device->progressed.wait(lock, [&] { return time || device->lost; });
    const auto put = [&](std::size_t offset, std::span<const std::uint8_t> bytes) {
      std::ranges::copy(bytes, static_cast<std::uint8_t*>(data) + i * stride + offset);
    };
    if (!put_result(time, flags, put)) result = VK_NOT_READY;
  }
  return device->lost ? VK_ERROR_DEVICE_LOST : result;
}

void vkCmdCopyQueryPoolResults(VkCommandBuffer commands, VkQueryPool pool, std::uint32_t first,
                               std::uint32_t count, VkBuffer buffer, VkDeviceSize start,
                               VkDeviceSize stride, VkQueryResultFlags flags) {
  commands->record([=](Queue& queue) {
    for (std::uint32_t i = 0; i < count; ++i) {
      put_result(pool->times.at(first + i), flags, [&](std::size_t offset, auto bytes) {
        transfer_bytes(queue, "vkCmdCopyQueryPoolResults",
                       buffer->range(start + i * stride + offset, bytes.size()), bytes);
      });
    }
  });
}

}  // namespace coopref::icd
