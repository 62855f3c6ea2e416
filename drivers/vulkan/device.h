// The one physical device, and the logical devices that programs make of it.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>

#include "drivers/vulkan/description.h"
#include "drivers/vulkan/queue.h"

namespace coopref::icd {

struct PhysicalDevice : Dispatchable {
  explicit PhysicalDevice(const Profile& profile) : description(profile) {}

  const Description description;
};

struct Device : Dispatchable {
  Device(const Description& of, const VkDeviceCreateInfo& info);

  const Description& description;
  const Profile profile;  // for which shaders are lowered
  const Names enabled;
  std::uint32_t subgroup_size = 0;  // where a pipeline requires none

  /// Guards the rest, and the state of memory, fences, semaphores, events and queries. Commands run
  /// while it is held, one at a time.
  std::mutex mutex;
  std::condition_variable progressed;
  bool lost = false;
  std::deque<VkQueue_T> queues;
  Hazards hazards;
  std::map<VkDeviceAddress, const Buffer*> addressed;
  VkDeviceAddress next_address = 1ULL << 40;
};

}  // namespace coopref::icd

COOPREF_HANDLE(PhysicalDevice);
COOPREF_HANDLE(Device);
