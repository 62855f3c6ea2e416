#include "drivers/vulkan/memory.h"

#include <sys/mman.h>

#include "drivers/common/session.h"
#include "drivers/vulkan/device.h"

namespace coopref::icd {
namespace {

constexpr VkFlags on_device = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
                  mappable =
                      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr VkDeviceSize heap_size = 16ULL << 30, buffer_alignment = 256;

std::span<std::uint8_t> reserve_pages(VkDeviceSize size) {
  void* pages = size > heap_size ? MAP_FAILED
                                 : mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    throw Failure(VK_ERROR_OUT_OF_DEVICE_MEMORY, fmt::format("there are no {} bytes", size));
  return {static_cast<std::uint8_t*>(pages), size};
}

}  // namespace

constexpr VkPhysicalDeviceMemoryProperties memory_properties = {
    .memoryTypeCount = 4,
    .memoryTypes = {{on_device, 0},
                    {mappable, 1},
                    {mappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, 1},
                    {on_device | mappable, 0}},
    .memoryHeapCount = 2,
    .memoryHeaps = {{heap_size, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}, {heap_size, 0}}};

Allocation::Allocation(VkDeviceSize size)
    : bytes_(reserve_pages(size)),
      whole_(Memory::in_place(
          "", bytes_, Memory::Writable::yes,
          static_cast<Memory::Defined>(!drivers::Session::get().settings.checks))) {}

Allocation::~Allocation() { munmap(bytes_.data(), bytes_.size()); }

void* Allocation::map(VkDeviceSize offset) {
  if (!std::exchange(was_mapped_, true)) whole_ = Memory::in_place("", bytes_);
  return bytes_.data() + offset;
}

Memory BufferRange::memory(std::string_view role, Memory::Writable writable) const {
  const std::shared_ptr<Allocation> alive = allocation.lock();
  if (!alive) throw InvalidInput(fmt::format("{} has no memory", describe(role)));
  return alive->whole().part(describe(role), start, size, writable);
}

std::string BufferRange::describe(std::string_view role) const {
  if (!buffer_name || buffer_name->empty()) return std::string(role);
  return fmt::format("{} (buffer {:?}{})", role, *buffer_name,
                     offset == 0 ? "" : fmt::format(" + {}", offset));
}

BufferRange Buffer::range(VkDeviceSize offset, VkDeviceSize length) const {
  offset = std::min(offset, size);
  return {allocation, start + offset, std::min(length, size - offset), offset, name};
}

VkMemoryRequirements requirements_for(VkDeviceSize size) {
  return {size, buffer_alignment, (1U << memory_properties.memoryTypeCount) - 1};
}

void put_requirements(VkMemoryRequirements2& to, VkDeviceSize size) {
  to.memoryRequirements = requirements_for(size);
  if (auto* dedicated = extension_of<VkMemoryDedicatedRequirements>(
          to, VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS))
    dedicated->prefersDedicatedAllocation = dedicated->requiresDedicatedAllocation = VK_FALSE;
}

VkResult vkAllocateMemory(VkDevice, const VkMemoryAllocateInfo* info, Callbacks,
                          VkDeviceMemory* memory) {
  warn_of_unknown_structures("vkAllocateMemory", info->pNext);
  return create(memory, info->allocationSize);
}

void vkFreeMemory(VkDevice device, VkDeviceMemory memory, Callbacks) {
  if (!memory) return;
  const std::scoped_lock lock(device->mutex);
  device->hazards.forget(*memory->allocation);
  delete memory;
}

VkResult vkMapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize,
                     VkMemoryMapFlags, void** bytes) {
  const std::scoped_lock lock(device->mutex);
  *bytes = memory->allocation->map(offset);
  return VK_SUCCESS;
}

VkResult vkCreateBuffer(VkDevice, const VkBufferCreateInfo* info, Callbacks, VkBuffer* buffer) {
  warn_of_unknown_structures("vkCreateBuffer", info->pNext);
  return create(buffer, *info);
}

void vkDestroyBuffer(VkDevice device, VkBuffer buffer, Callbacks) {
  if (!buffer) return;
  const std::scoped_lock lock(device->mutex);
  device->addressed.erase(buffer->address);
  delete buffer;
}

void vkGetBufferMemoryRequirements(VkDevice, VkBuffer buffer, VkMemoryRequirements* needs) {
  *needs = requirements_for(buffer->size);
}

void vkGetBufferMemoryRequirements2(VkDevice, const VkBufferMemoryRequirementsInfo2* info,
                                    VkMemoryRequirements2* needs) {
  put_requirements(*needs, info->buffer->size);
}

void vkGetDeviceBufferMemoryRequirements(VkDevice, const VkDeviceBufferMemoryRequirements* info,
                                         VkMemoryRequirements2* needs) {
  put_requirements(*needs, info->pCreateInfo->size);
}

VkResult vkBindBufferMemory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory,
                            VkDeviceSize offset) {
  const std::scoped_lock lock(device->mutex);
  if (!memory->allocation->whole().contains(offset, buffer->size))
    throw InvalidInput("the buffer does not fit into the memory");
  buffer->allocation = memory->allocation;
  buffer->start = offset;
  if ((buffer->usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) == 0) return VK_SUCCESS;
  // Each buffer has addresses of its own, aliases too, so that a stray access lands in a gap.
  constexpr VkDeviceSize gap = 1 << 24;
  buffer->address = device->next_address + offset % gap;
  device->next_address += (buffer->size / gap + 3) * gap;
  device->addressed[buffer->address] = buffer;
  return VK_SUCCESS;
}

VkResult vkBindBufferMemory2(VkDevice device, std::uint32_t count,
                             const VkBindBufferMemoryInfo* infos) {
  for (const auto& info : std::span(infos, count))
    vkBindBufferMemory(device, info.buffer, info.memory, info.memoryOffset);
  return VK_SUCCESS;
}

VkDeviceAddress vkGetBufferDeviceAddress(VkDevice, const VkBufferDeviceAddressInfo* info) {
  return info->buffer->address;
}

}  // namespace coopref::icd
