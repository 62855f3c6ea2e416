// Buffers that the host can read and write, in one allocation that is kept from run to run: a
// driver allocates for one process at a time, and slowly.
#pragma once

#include <optional>
#include <span>

#include "device_runners/vulkan/objects.h"
#include "device_runners/vulkan/physical_device.h"

namespace coopref::vulkan {

struct MappedBuffer {
  VkBuffer handle = VK_NULL_HANDLE;  // none if it is empty
  std::span<std::uint8_t> bytes;
};

class HostMemory {
 public:
  HostMemory(const Instance& vk, const PhysicalDevice& physical, VkDevice device)
      : vk_(vk), physical_(physical), device_(device) {}

  /// Buffers of these sizes. Those of the last call must have been destroyed. Throws Unsupported if
  /// one allocation cannot hold them.
  std::vector<MappedBuffer> make_buffers(Objects& owner, const Buffers& contents);

 private:
  void reserve(VkDeviceSize size, std::uint32_t allowed_types);

  const Instance& vk_;
  const PhysicalDevice& physical_;
  VkDevice device_;
  std::optional<Objects> allocation_;
  VkDeviceMemory memory_{};
  std::span<std::uint8_t> mapped_;
};

}  // namespace coopref::vulkan
