// Device memory, and the buffers in it.
#pragma once

#include "drivers/vulkan/api.h"
#include "emulator/memory/memory.h"

namespace coopref::icd {

/// Those of a discrete GPU, all of whose memory the host can map.
extern const VkPhysicalDeviceMemoryProperties memory_properties;

/// Pages that the system backs when they are first touched.
class Allocation {
 public:
  explicit Allocation(VkDeviceSize size);
  Allocation(const Allocation&) = delete;
  ~Allocation();

  /// The driver cannot see what the host writes, so all of a mapped allocation counts as written.
  void* map(VkDeviceSize offset);
  bool was_mapped() const { return was_mapped_; }
  const Memory& whole() const { return whole_; }

 private:
  std::span<std::uint8_t> bytes_;
  Memory whole_;
  bool was_mapped_ = false;
};

/// A range of a buffer. A descriptor that no shader uses may outlive its buffer and its memory.
struct BufferRange {
  /// `role` is what the range is to its command. Throws InvalidInput if the memory is gone.
  Memory memory(std::string_view role, Memory::Writable writable) const;
  /// Such as `binding 1 (buffer "weights" + 256)`.
  std::string describe(std::string_view role) const;

  std::weak_ptr<Allocation> allocation;
  VkDeviceSize start = 0, size = 0;  // in the allocation
  VkDeviceSize offset = 0;           // in the buffer
  std::shared_ptr<const std::string> buffer_name;
};

struct DeviceMemory {
  explicit DeviceMemory(VkDeviceSize size) : allocation(std::make_shared<Allocation>(size)) {}

  std::shared_ptr<Allocation> allocation;
};

struct Buffer {
  explicit Buffer(const VkBufferCreateInfo& info) : size(info.size), usage(info.usage) {}

  /// It ends with the buffer at the latest.
  BufferRange range(VkDeviceSize offset = 0, VkDeviceSize length = VK_WHOLE_SIZE) const;

  const VkDeviceSize size;
  const VkBufferUsageFlags usage;
  const std::shared_ptr<std::string> name = std::make_shared<std::string>();
  // Once it is bound.
  std::weak_ptr<Allocation> allocation;
  VkDeviceSize start = 0;
  VkDeviceAddress address = 0;
};

/// For a buffer or an image.
VkMemoryRequirements requirements_for(VkDeviceSize size);
void put_requirements(VkMemoryRequirements2& to, VkDeviceSize size);

}  // namespace coopref::icd

COOPREF_HANDLE(DeviceMemory);
COOPREF_HANDLE(Buffer);
