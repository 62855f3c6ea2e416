// The Vulkan loader, an instance, and the functions that the runner calls.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "device_runners/vulkan/newer_extensions.h"

// clang-format off
#define COOPREF_VULKAN_FUNCTIONS(X)                                                                \
  X(EnumeratePhysicalDevices) X(EnumerateDeviceExtensionProperties)                                \
  X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceFeatures2)     \
  X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceQueueFamilyProperties)                   \
  X(GetPhysicalDeviceCooperativeMatrixPropertiesKHR)                                               \
  X(GetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV)                              \
  X(GetPhysicalDeviceCooperativeMatrixProperties2EXT)                                              \
  X(GetPhysicalDeviceCooperativeVectorPropertiesNV)                                                \
  X(CreateDebugUtilsMessengerEXT) X(CreateDevice) X(GetDeviceQueue)                                \
  X(CreateShaderModule) X(DestroyShaderModule) X(CreateComputePipelines) X(DestroyPipeline)        \
  X(CreatePipelineLayout) X(DestroyPipelineLayout)                                                 \
  X(CreateDescriptorSetLayout) X(DestroyDescriptorSetLayout) X(CreateDescriptorPool)               \
  X(DestroyDescriptorPool) X(AllocateDescriptorSets) X(UpdateDescriptorSets)                       \
  X(CreateBuffer) X(DestroyBuffer) X(GetBufferMemoryRequirements) X(AllocateMemory) X(FreeMemory)  \
  X(BindBufferMemory) X(MapMemory) X(GetBufferDeviceAddress)                                       \
  X(CreateEvent) X(GetEventStatus) X(ResetEvent) X(CmdSetEvent) X(CreateCommandPool)               \
  X(AllocateCommandBuffers) X(BeginCommandBuffer) X(EndCommandBuffer) X(CmdBindPipeline)           \
  X(CmdBindDescriptorSets) X(CmdPushConstants) X(CmdDispatch) X(CmdPipelineBarrier)                \
  X(QueueSubmit) X(QueueWaitIdle)
// clang-format on

namespace coopref::vulkan {

/// Throws Error, naming the call, unless it succeeded.
void check(VkResult result, const char* call);
/// The same for a call that sees no shader. If it lacks memory, that is a MachineFailure.
void check_allocation(VkResult result, const char* call);

/// It lasts as long as the worker does, and so is never destroyed.
class Instance {
 public:
  explicit Instance(bool validate);
  /// With no loader behind it. The caller sets the functions.
  Instance() = default;
  Instance(const Instance&) = delete;

  /// Throws Error if the validation layer has complained since the last call.
  void check_validation();

  VkInstance handle = VK_NULL_HANDLE;
#define X(name) PFN_vk##name name = nullptr;
  COOPREF_VULKAN_FUNCTIONS(X)
#undef X

 private:
  std::mutex mutex_;
  std::string complaint_;
};

/// Vulkan's idiom of two calls: one for the count, one for the items. The count may grow between.
template <class T, class Call>
std::vector<T> enumerate(const char* name, const T& blank, const Call& call) {
  constexpr int most_tries = 8;
  std::vector<T> items;
  VkResult result = VK_INCOMPLETE;
  for (int tries = 0; result == VK_INCOMPLETE && tries < most_tries; ++tries) {
    std::uint32_t count = 0;
    check(call(&count, nullptr), name);
    items.assign(count, blank);
    result = count == 0 ? VK_SUCCESS : call(&count, items.data());
    items.resize(count);
  }
  check(result, name);
  return items;
}

/// Puts a struct at the head of a pNext chain.
template <class Struct>
void link(void*& chain, Struct& next) {
  next.pNext = chain;
  chain = &next;
}

}  // namespace coopref::vulkan
