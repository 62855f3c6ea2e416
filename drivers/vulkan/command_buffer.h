// A command buffer is a list of functions, each of which holds all the state that it needs.
#pragma once

#include <functional>

#include "drivers/vulkan/descriptors.h"
#include "drivers/vulkan/queue.h"

namespace coopref::icd {

struct CommandBuffer : Dispatchable {
  /// What the next dispatch will use.
  struct Bound {
    VkPipeline pipeline = nullptr;
    std::map<std::uint32_t, DescriptorSet> sets;
    Bytes push_constants;
    std::vector<std::string> labels;
  };

  void record(std::function<void(Queue&)> command) { commands.push_back(std::move(command)); }
  /// The caller holds the device's mutex.
  void run(Queue& queue) const {
    for (const auto& command : commands) command(queue);
  }

  std::vector<std::function<void(Queue&)>> commands;
  Bound bound;
};

}  // namespace coopref::icd

COOPREF_HANDLE(CommandBuffer);
