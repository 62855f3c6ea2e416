// Finds the commands that touch the same bytes with too little synchronization between them, by
// the chapter "Synchronization and Cache Control". docs/reference/vulkan-driver.md has the rules.
#pragma once

#include <array>

#include "drivers/vulkan/memory.h"
#include "emulator/memory/touched.h"

namespace coopref::icd {

inline constexpr VkQueueFlags queue_families[] = {
    VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT, VK_QUEUE_TRANSFER_BIT,
    VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT};
inline constexpr std::uint32_t queues_in_family = 2,
                               queue_count = std::size(queue_families) * queues_in_family;

/// What one command did to some bytes of a buffer.
struct CommandAccess {
  /// A stage with a kind of access.
  enum class Kind : std::uint8_t {
    indirect_read,
    uniform_read,
    storage_read,
    transfer_read,
    conversion_read,  // of a matrix for cooperative vectors
    storage_write,
    storage_atomic,
    transfer_write,
    conversion_write,
  };

  bool writes() const { return kind >= Kind::storage_write; }

  Kind kind;
  const Allocation* allocation;
  Extents bytes;       // of the allocation
  VkDeviceSize start;  // of the range from which a message counts them
  std::string range;   // its name
  std::string kernel;  // or the name of a command that is no dispatch
  std::uint64_t dispatch = 0;
};

/// A barrier. With no accesses it orders only the execution.
struct Dependency {
  VkPipelineStageFlags2 source_stages;
  VkAccessFlags2 source_accesses;
  VkPipelineStageFlags2 target_stages;
  VkAccessFlags2 target_accesses;
  std::optional<BufferRange> range{};  // of the accesses
};

struct Hazard {
  std::string earlier_kernel, message;
};

/// The accesses that the host has not yet waited for, and how far each has been synchronized.
class Hazards {
 public:
  /// The accesses that a fence, a semaphore or an event comes after, by their numbers, in order.
  using Scope = std::vector<std::uint64_t>;

  /// Adds all the accesses of the queue's next command. Gives what they conflict with.
  std::vector<Hazard> add(std::uint32_t queue, std::vector<CommandAccess> accesses);

  /// The dependencies of one command. Their first scope is all that came before, or an event's.
  void depend(std::uint32_t queue, std::span<const Dependency> dependencies,
              const Scope* of_event = nullptr);
  Scope set_event(std::uint32_t queue, VkPipelineStageFlags2 stages) const;
  /// Of a semaphore or a fence.
  Scope signal(std::uint32_t queue, VkPipelineStageFlags2 stages);
  void await_on_queue(std::uint32_t queue, VkPipelineStageFlags2 stages, const Scope& scope);
  void await_on_host(const Scope& scope);
  void forget(const Allocation& freed);

 private:
  struct Pending {
    bool precedes(std::uint32_t on_queue, VkPipelineStageFlags2 source_stages) const;
    const char* why_unordered(std::uint32_t on_queue, const CommandAccess& later) const;

    std::uint64_t number;
    std::uint32_t queue;
    CommandAccess access;
    bool available = false;
    // By queue.
    std::array<VkPipelineStageFlags2, queue_count> waiting_stages{};
    std::array<std::uint16_t, queue_count> visible_to{};  // a bit for each kind of access
  };

  void split_at(const BufferRange& range);

  std::vector<Pending> pending_;  // by number
  std::uint64_t next_number_ = 0;
};

}  // namespace coopref::icd
