#include "device_runners/vulkan/host_memory.h"

#include <algorithm>

#include "device_runners/limit.h"

namespace coopref::vulkan {

std::vector<MappedBuffer> HostMemory::make_buffers(Objects& owner, const Buffers& contents) {
  constexpr VkDeviceSize least_gap = 256;
  std::vector<MappedBuffer> buffers(contents.size());
  std::vector<VkDeviceSize> offsets(contents.size());
  VkMemoryRequirements needs{};  // buffers of one usage all allow the same types
  VkDeviceSize end = 0;
  for (std::size_t i = 0; i < contents.size(); ++i) {
    if (contents[i].empty()) continue;
    // A decoder gets its record as a buffer address, and so every buffer needs one.
    buffers[i].handle = owner.make(
        vk_.CreateBuffer, vk_.DestroyBuffer,
        {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
         .size = contents[i].size(),
         .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                  VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT},
        "vkCreateBuffer");
    vk_.GetBufferMemoryRequirements(device_, buffers[i].handle, &needs);
    const VkDeviceSize alignment = std::max(needs.alignment, least_gap);
    offsets[i] = (end + alignment - 1) / alignment * alignment;
    end = offsets[i] + needs.size + least_gap;
  }
  reserve(end, needs.memoryTypeBits);
  // What a stray read finds between the buffers must not depend on earlier cases.
  std::ranges::fill(mapped_.first(end), 0);
  for (std::size_t i = 0; i < contents.size(); ++i) {
    if (contents[i].empty()) continue;
    check_allocation(vk_.BindBufferMemory(device_, buffers[i].handle, memory_, offsets[i]),
                     "vkBindBufferMemory");
    buffers[i].bytes = mapped_.subspan(offsets[i], contents[i].size());
  }
  return buffers;
}

void HostMemory::reserve(VkDeviceSize size, std::uint32_t allowed_types) {
  constexpr VkDeviceSize least = 2 << 20;
  if (size <= mapped_.size()) return;
  // Vulkan promises a type that is visible and coherent. One that is also cached is read far
  // faster.
  const VkPhysicalDeviceMemoryProperties& properties = physical_.memory;
  std::optional<std::uint32_t> chosen;
  for (const VkMemoryPropertyFlags more :
       {VkFlags{VK_MEMORY_PROPERTY_HOST_CACHED_BIT}, VkFlags{}}) {
    const VkMemoryPropertyFlags wanted =
        more | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    for (std::uint32_t type = 0; !chosen && type < properties.memoryTypeCount; ++type) {
      if ((allowed_types >> type & 1) &&
          (properties.memoryTypes[type].propertyFlags & wanted) == wanted)
        chosen = type;
    }
  }
  if (!chosen) throw Error("the device has no memory that the host can map");
  const VkMemoryHeap& heap = properties.memoryHeaps[properties.memoryTypes[*chosen].heapIndex];
  require_within(size, "bytes of buffers",
                 std::min(heap.size, physical_.v11.maxMemoryAllocationSize));

  size = std::max(size, least);
  mapped_ = {};  // the old allocation goes before the new one is known to succeed
  const VkMemoryAllocateFlagsInfo addressable{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                              .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  memory_ = allocation_.emplace(device_).make(
      vk_.AllocateMemory, vk_.FreeMemory,
      {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &addressable, size, *chosen}, "vkAllocateMemory");
  void* bytes = nullptr;
  check_allocation(vk_.MapMemory(device_, memory_, 0, VK_WHOLE_SIZE, 0, &bytes), "vkMapMemory");
  mapped_ = {static_cast<std::uint8_t*>(bytes), size};
}

}  // namespace coopref::vulkan
