#include "tests/vulkan/host.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "emulator/spirv/glsl.h"

namespace coopref::test {
namespace {

VkDevice make_device(VkPhysicalDevice physical, const std::function<void(Enabling&)>& change) {
  std::uint32_t families = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &families, nullptr);
  Enabling e{{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_FEATURES_NV},
             {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR, &e.matrix2},
             {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES, &e.matrix},
             {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, &e.robustness},
             {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &e.v13},
             {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &e.v12},
             {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &e.v11},
             {"VK_KHR_push_descriptor", "VK_EXT_pipeline_robustness", "VK_KHR_cooperative_matrix"}};
  vkGetPhysicalDeviceFeatures2(physical, &e.all);
  if (e.matrix2.cooperativeMatrixReductions) {
    e.extensions.push_back("VK_NV_cooperative_matrix2");
  } else {
    e.matrix.pNext = nullptr;
  }
  if (change) change(e);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queues[] = {
      {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority},
      {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, Host::transfer_family, 1,
       &priority}};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &e.all,
                                .queueCreateInfoCount = 2,
                                .pQueueCreateInfos = queues,
                                .enabledExtensionCount = std::uint32_t(e.extensions.size()),
                                .ppEnabledExtensionNames = e.extensions.data()};
  VkDevice device{};
  require_success(vkCreateDevice(physical, &info, nullptr, &device));
  return device;
}

VkPipelineLayout make_layout(VkDevice device) {
  const VkDescriptorSetLayoutBinding bindings[] = {
      {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT},
      {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
  const VkDescriptorSetLayoutCreateInfo of_set{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr,
      VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT, 2, bindings};
  VkDescriptorSetLayout set{};
  require_success(vkCreateDescriptorSetLayout(device, &of_set, nullptr, &set));
  const VkPushConstantRange push{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(Host::Push)};
  const VkPipelineLayoutCreateInfo info{
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set, 1, &push};
  VkPipelineLayout layout{};
  require_success(vkCreatePipelineLayout(device, &info, nullptr, &layout));
  return layout;
}

VkDeviceMemory allocate(VkDevice device, VkDeviceSize size, std::uint32_t type) {
  const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, size, type};
  VkDeviceMemory memory{};
  require_success(vkAllocateMemory(device, &info, nullptr, &memory));
  return memory;
}

}  // namespace

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "the program finds this false: %s\n", what);
  std::_Exit(1);
}

void require_success(VkResult result) {
  require(result == VK_SUCCESS, ("VK_SUCCESS == " + std::to_string(result)).c_str());
}

Host::Host(const std::function<void(Enabling&)>& change) {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_API_VERSION_1_3};
  const char* extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application,
                                  .enabledExtensionCount = 1,
                                  .ppEnabledExtensionNames = &extension};
  require_success(vkCreateInstance(&info, nullptr, &instance));
  std::uint32_t count = 1;
  require_success(vkEnumeratePhysicalDevices(instance, &count, &physical));
  device = make_device(physical, change);
  layout = make_layout(device);
  begin();
}

TestBuffer Host::buffer(const Words& contents) {
  TestBuffer made = device_buffer(contents.size(), allocate(device, 4 * contents.size(), 1));
  void* bytes = nullptr;
  require_success(vkMapMemory(device, made.memory, 0, VK_WHOLE_SIZE, 0, &bytes));
  made.words = {static_cast<std::uint32_t*>(bytes), contents.size()};
  std::ranges::copy(contents, made.words.begin());
  return made;
}

TestBuffer Host::device_buffer(std::uint32_t words, VkDeviceMemory memory, VkDeviceSize offset) {
  const std::uint32_t families[] = {0, transfer_family};
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = 4 * words,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
               VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
               VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
      .sharingMode = VK_SHARING_MODE_CONCURRENT,
      .queueFamilyIndexCount = 2,
      .pQueueFamilyIndices = families};
  TestBuffer made{.memory = memory ? memory : allocate(device, info.size, 0)};
  require_success(vkCreateBuffer(device, &info, nullptr, &made.handle));
  require_success(vkBindBufferMemory(device, made.handle, made.memory, offset));
  const VkBufferDeviceAddressInfo of{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr,
                                     made.handle};
  made.address = vkGetBufferDeviceAddress(device, &of);
  return made;
}

void Host::name(VkObjectType type, const void* object, const char* text) {
  const VkDebugUtilsObjectNameInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                           nullptr, type, std::bit_cast<std::uint64_t>(object),
                                           text};
  require_success(
      find<PFN_vkSetDebugUtilsObjectNameEXT>("vkSetDebugUtilsObjectNameEXT")(device, &info));
}

Words Host::compile(const std::string& body, const std::string& declarations) {
  return spirv::compile_glsl("#version 460\n#extension GL_EXT_buffer_reference : require\n" +
                                 declarations + R"(
        layout(local_size_x = 32) in;
        layout(binding = 0) buffer A { uint a[]; };
        layout(binding = 1) buffer B { uint b[]; };
        layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
        layout(push_constant) uniform P { Words address; uint first, second; } p;
        void main() { uint i = gl_GlobalInvocationID.x; )" +
                                 body + "}",
                             {"test.comp", {}, {}, true});
}

VkResult Host::try_pipeline(const Words& code, VkPipeline& made,
                            const std::function<void(VkComputePipelineCreateInfo&)>& change) {
  VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .pName = "main"},
      .layout = layout};
  const VkShaderModuleCreateInfo module{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                        4 * code.size(), code.data()};
  require_success(vkCreateShaderModule(device, &module, nullptr, &info.stage.module));
  if (change) change(info);
  const VkResult result = vkCreateComputePipelines(device, {}, 1, &info, nullptr, &made);
  vkDestroyShaderModule(device, info.stage.module, nullptr);
  return result;
}

VkPipeline Host::pipeline(const char* title, const std::string& body,
                          const std::string& declarations,
                          const std::function<void(VkComputePipelineCreateInfo&)>& change) {
  VkPipeline made{};
  require_success(try_pipeline(compile(body, declarations), made, change));
  name(VK_OBJECT_TYPE_PIPELINE, made, title);
  return made;
}

void Host::bind(VkPipeline pipeline, VkDescriptorBufferInfo a, VkDescriptorBufferInfo b,
                Push push) {
  const VkDescriptorBufferInfo both[] = {a, b};
  // One write runs on into the next binding.
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .descriptorCount = 2,
                                   .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                   .pBufferInfo = both};
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  find<PFN_vkCmdPushDescriptorSetKHR>("vkCmdPushDescriptorSetKHR")(
      commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &write);
  vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof push, &push);
}

void Host::dispatch(VkPipeline pipeline, VkDescriptorBufferInfo a, VkDescriptorBufferInfo b,
                    Push push) {
  bind(pipeline, a, b, push);
  vkCmdDispatch(commands, 2, 1, 1);
}

void Host::barrier(VkPipelineStageFlags source, VkAccessFlags source_access,
                   VkPipelineStageFlags target, VkAccessFlags target_access) {
  const VkMemoryBarrier global{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, source_access,
                               target_access};
  vkCmdPipelineBarrier(commands, source, target, 0, 1, &global, 0, nullptr, 0, nullptr);
}

void Host::begin(std::uint32_t family, VkCommandBufferLevel level) {
  const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0,
                                     family_ = family};
  VkCommandBufferAllocateInfo one{
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, {}, level, 1};
  require_success(vkCreateCommandPool(device, &pool, nullptr, &one.commandPool));
  require_success(vkAllocateCommandBuffers(device, &one, &commands));
  const VkCommandBufferInheritanceInfo nothing{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
  const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, 0,
                                      &nothing};
  require_success(vkBeginCommandBuffer(commands, &info));
}

VkResult Host::submit(VkSemaphoreSubmitInfo wait, VkSemaphoreSubmitInfo signal, VkFence fence) {
  require_success(vkEndCommandBuffer(commands));
  wait.sType = signal.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO;
  const VkCommandBufferSubmitInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr,
                                      commands};
  const VkSubmitInfo2 info{
      VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, wait.semaphore != nullptr, &wait, 1, &one,
      signal.semaphore != nullptr,     &signal};
  VkQueue queue{};
  vkGetDeviceQueue(device, family_, 0, &queue);
  begin();
  return vkQueueSubmit2(queue, 1, &info, fence);
}

void Host::finish() {
  require_success(submit());
  require_success(vkDeviceWaitIdle(device));
}

VkSemaphore Host::semaphore(VkSemaphoreType type) {
  const VkSemaphoreTypeCreateInfo kind{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr, type};
  const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &kind};
  VkSemaphore made{};
  require_success(vkCreateSemaphore(device, &info, nullptr, &made));
  return made;
}

}  // namespace coopref::test
