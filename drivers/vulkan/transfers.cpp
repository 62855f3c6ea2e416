#include "drivers/vulkan/transfers.h"

#include <cstring>

#include "drivers/vulkan/command_buffer.h"

namespace coopref::icd {
namespace {

constexpr std::string_view source_role = "the source", target_role = "the destination";

/// `fill` gives all of the memory defined bytes.
template <class Fill>
void overwrite(Queue& queue, const std::string& command, const BufferRange& to, Fill fill) {
  Memory memory = to.memory(target_role, Memory::Writable::yes);
  fill(std::span(memory.data(), memory.size()));
  memory.define(0, memory.size());
  queue.note({access_to(to, CommandAccess::Kind::transfer_write, command, target_role)});
}

/// Copying bytes that nothing wrote is no fault, and the copies are as undefined as they are.
void copy_range(const BufferRange& source, const BufferRange& target) {
  const Memory from = source.memory(source_role, Memory::Writable::no);
  Memory to = target.memory(target_role, Memory::Writable::yes);
  const std::uint64_t size = std::min(from.size(), to.size());
  std::memmove(to.data(), from.data(), size);
  if (target.allocation.lock()->was_mapped() || from.is_defined(0, size)) return to.define(0, size);
  for (std::uint64_t at = 0; at < size; at += sizeof(Bits)) {
    const auto step = static_cast<std::uint32_t>(std::min(sizeof(Bits), size - at));
    to.set_undefined(at, step, from.undefined_bits(at, step), std::nullopt);
  }
}

template <class Region>
void record_copy(CommandBuffer& commands, const Buffer& source, const Buffer& target,
                 std::span<const Region> regions) {
  std::vector<std::pair<BufferRange, BufferRange>> ranges;
  for (const Region& region : regions) {
    ranges.emplace_back(source.range(region.srcOffset, region.size),
                        target.range(region.dstOffset, region.size));
  }
  commands.record([ranges](Queue& queue) {
    using enum CommandAccess::Kind;
    std::vector<CommandAccess> accesses;
    for (const auto& [from, to] : ranges) {
      copy_range(from, to);
      accesses.push_back(access_to(from, transfer_read, "vkCmdCopyBuffer", source_role));
      accesses.push_back(access_to(to, transfer_write, "vkCmdCopyBuffer", target_role));
    }
    queue.note(std::move(accesses));
  });
}

}  // namespace

CommandAccess access_to(const BufferRange& range, CommandAccess::Kind kind, std::string command,
                        std::string_view role) {
  return {kind,        range.allocation.lock().get(), {{range.start, range.start + range.size}},
          range.start, range.describe(role),          std::move(command)};
}

void transfer_bytes(Queue& queue, const std::string& command, const BufferRange& to,
                    std::span<const std::uint8_t> bytes) {
  overwrite(queue, command, to, [&](std::span<std::uint8_t> target) {
    std::copy_n(bytes.begin(), std::min(bytes.size(), target.size()), target.begin());
  });
}

void vkCmdCopyBuffer(VkCommandBuffer commands, VkBuffer source, VkBuffer target,
                     std::uint32_t count, const VkBufferCopy* regions) {
  record_copy(*commands, *source, *target, std::span(regions, count));
}

void vkCmdCopyBuffer2(VkCommandBuffer commands, const VkCopyBufferInfo2* info) {
  record_copy(*commands, *info->srcBuffer, *info->dstBuffer,
              std::span(info->pRegions, info->regionCount));
}

void vkCmdUpdateBuffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                       VkDeviceSize size, const void* data) {
  const auto* first = static_cast<const std::uint8_t*>(data);
  commands->record([to = buffer->range(offset, size), bytes = Bytes(first, first + size)](
                       Queue& queue) { transfer_bytes(queue, "vkCmdUpdateBuffer", to, bytes); });
}

void vkCmdFillBuffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                     VkDeviceSize size, std::uint32_t word) {
  BufferRange to = buffer->range(offset, size);
  to.size -= to.size % sizeof word;
  commands->record([=](Queue& queue) {
    overwrite(queue, "vkCmdFillBuffer", to, [&](std::span<std::uint8_t> bytes) {
      for (std::size_t at = 0; at < bytes.size(); at += sizeof word)
        std::memcpy(&bytes[at], &word, sizeof word);
    });
  });
}

}  // namespace coopref::icd
