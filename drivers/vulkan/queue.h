// Queues, fences and semaphores. There is no thread behind a queue: a batch runs within the call
// that ends its last wait, which is mostly its own submission.
#pragma once

#include <deque>
#include <map>

#include "drivers/vulkan/hazards.h"

namespace coopref::icd {

struct Device;

struct Fence {
  explicit Fence(bool at_once) : signaled(at_once) {}

  bool signaled;
  Hazards::Scope scope;
};

/// A binary semaphore is a timeline whose signals and waits count themselves.
struct Semaphore {
  Semaphore(bool timeline, std::uint64_t initial)
      : is_timeline(timeline), value(initial), scopes{{initial, {}}} {}

  void signal(std::uint64_t to, Hazards::Scope scope);
  /// Of the signal that ends a wait for this value.
  const Hazards::Scope& scope_at(std::uint64_t awaited) const;

  const bool is_timeline;
  std::uint64_t value;
  std::uint64_t submitted_signals = 0, submitted_waits = 0;
  std::map<std::uint64_t, Hazards::Scope> scopes;  // of the latest signals
};

struct Batch {
  std::vector<VkSemaphoreSubmitInfo> waits, signals;
  std::vector<VkCommandBuffer> command_buffers;
  VkFence fence = nullptr;
};

struct Queue : Dispatchable {
  Queue(Device& of, std::uint32_t number) : device(of), index(number) {}

  /// Checks the accesses of a command that runs no shader against those before it.
  void note(std::vector<CommandAccess> accesses);

  Device& device;
  const std::uint32_t index;
  std::deque<Batch> waiting;
};

}  // namespace coopref::icd

COOPREF_HANDLE(Fence);
COOPREF_HANDLE(Semaphore);
COOPREF_HANDLE(Queue);
