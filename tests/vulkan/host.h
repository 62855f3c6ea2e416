// A small Vulkan program, which reaches the driver through the system's loader.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <vulkan/vulkan_core.h>

namespace coopref::test {

using Words = std::vector<std::uint32_t>;

/// Each of these ends the process with a message.
void require(bool holds, const char* what);
void require_success(VkResult result);

struct TestBuffer {
  operator VkDescriptorBufferInfo() const { return {handle, 0, VK_WHOLE_SIZE}; }

  VkBuffer handle;
  VkDeviceMemory memory;
  VkDeviceAddress address;
  std::span<std::uint32_t> words;  // if it is mapped
};

/// What a program enables. By default that is all that these structures offer.
struct Enabling {
  VkPhysicalDeviceCooperativeMatrix2FeaturesNV matrix2;
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrix;
  VkPhysicalDevicePipelineRobustnessFeatures robustness;
  VkPhysicalDeviceVulkan13Features v13;
  VkPhysicalDeviceVulkan12Features v12;
  VkPhysicalDeviceVulkan11Features v11;
  VkPhysicalDeviceFeatures2 all;
  std::vector<const char*> extensions;
};

/// It destroys nothing, as many programs do not.
class Host {
 public:
  static constexpr std::uint32_t transfer_family = 1;

  explicit Host(const std::function<void(Enabling&)>& change = {});

  /// The host can see it.
  TestBuffer buffer(const Words& contents);
  /// Nothing has written it, unless it lies in memory that is given.
  TestBuffer device_buffer(std::uint32_t words, VkDeviceMemory memory = {},
                           VkDeviceSize offset = 0);
  void name(VkObjectType type, const void* object, const char* text);

  /// The source has the buffers `a` and `b` of words at bindings 0 and 1, and the push constants
  /// `p.address`, `p.first` and `p.second`. A workgroup has 32 invocations, and each knows its `i`.
  static Words compile(const std::string& body, const std::string& declarations = "");
  VkResult try_pipeline(const Words& code, VkPipeline& made,
                        const std::function<void(VkComputePipelineCreateInfo&)>& change = {});
  VkPipeline pipeline(const char* title, const std::string& body,
                      const std::string& declarations = "",
                      const std::function<void(VkComputePipelineCreateInfo&)>& change = {});

  struct Push {
    VkDeviceAddress address = 0;
    std::uint32_t first = 0, second = 0;
  };
  void bind(VkPipeline pipeline, VkDescriptorBufferInfo a, VkDescriptorBufferInfo b, Push push);
  void dispatch(VkPipeline pipeline, VkDescriptorBufferInfo a, VkDescriptorBufferInfo b) {
    dispatch(pipeline, a, b, {});
  }
  void dispatch(VkPipeline pipeline, VkDescriptorBufferInfo a, VkDescriptorBufferInfo b, Push push);
  void barrier(VkPipelineStageFlags source, VkAccessFlags source_access,
               VkPipelineStageFlags target, VkAccessFlags target_access);

  /// Starts a new `commands`.
  void begin(std::uint32_t family = 0,
             VkCommandBufferLevel level = VK_COMMAND_BUFFER_LEVEL_PRIMARY);
  /// Ends `commands`, submits it with these semaphores to its family's queue, and starts another.
  VkResult submit(VkSemaphoreSubmitInfo wait = {}, VkSemaphoreSubmitInfo signal = {},
                  VkFence fence = {});
  /// Submits, and waits for the device.
  void finish();
  VkSemaphore semaphore(VkSemaphoreType type);

  template <class Function>
  Function find(const char* command) const {
    return reinterpret_cast<Function>(vkGetInstanceProcAddr(instance, command));
  }

  VkInstance instance{};
  VkPhysicalDevice physical{};
  VkDevice device{};
  VkPipelineLayout layout{};  // of pushed descriptors
  VkCommandBuffer commands{};

 private:
  std::uint32_t family_ = 0;
};

}  // namespace coopref::test
