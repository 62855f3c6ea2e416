#include "device_runners/vulkan/runner.h"

#include <algorithm>
#include <chrono>

#include "device_runners/vulkan/float_controls.h"
#include "device_runners/vulkan/host_memory.h"
#include "device_runners/vulkan/limits.h"
#include "device_runners/vulkan/module_needs.h"

namespace coopref {
namespace vulkan {
namespace {

VkDescriptorType descriptor_type(const Kernel::Binding& binding) {
  return binding.uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

template <class T>
std::uint32_t count(const std::vector<T>& items) {
  return static_cast<std::uint32_t>(items.size());
}

class VulkanRunner : public Runner {
 public:
  VulkanRunner(std::uint32_t index, bool validate, bool robust)
      : vk_(validate), physical_(vk_, index, robust) {
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                        .queueFamilyIndex = physical_.compute_family,
                                        .queueCount = 1,
                                        .pQueuePriorities = &priority};
    const VkDeviceCreateInfo create{
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &physical_.features.all,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = count(physical_.features.extensions),
        .ppEnabledExtensionNames = physical_.features.extensions.data()};
    check(vk_.CreateDevice(physical_.handle, &create, nullptr, &device_), "vkCreateDevice");
    vk_.GetDeviceQueue(device_, physical_.compute_family, 0, &queue_);
    memory_.emplace(vk_, physical_, device_);
    allocate_commands();
    vk_.check_validation();
  }

  const DeviceInfo& info() const override { return physical_.info; }

  void compile(const Kernel& kernel) override {
    const auto began = std::chrono::steady_clock::now();
    const spirv::Module module(kernel.spirv.empty() ? compile_with_float_controls(kernel.source)
                                                    : kernel.spirv);
    require_features(module, physical_.offer());
    require_launch(kernel, module, physical_);
    require_descriptors(kernel, physical_);
    kernel_ = kernel;
    prepared_.reset();
    compiled_.emplace(device_);
    create_layouts();
    preparation_time_ = std::chrono::steady_clock::now() - began;
    create_pipeline(module.words());
    vk_.check_validation();
  }

  double preparation_time() const override { return preparation_time_.count(); }

  void run(Buffers& buffers) override {
    const auto has_size = [](const MappedBuffer& buffer, const Bytes& bytes) {
      return buffer.bytes.size() == bytes.size();
    };
    const bool is_prepared = prepared_ && std::ranges::equal(mapped_, buffers, has_size);
    if (!is_prepared) {
      require_ranges(kernel_, buffers, physical_);
      mapped_.clear();
      mapped_ = memory_->make_buffers(prepared_.emplace(device_), buffers);
    }
    for (std::size_t i = 0; i < buffers.size(); ++i)
      std::ranges::copy(buffers[i], mapped_[i].bytes.begin());
    for (const Kernel::Address& address : kernel_.addresses) place(address, mapped_);
    if (!is_prepared) record(bind(*prepared_, mapped_));

    submit_and_wait();
    for (std::size_t i = 0; i < buffers.size(); ++i)
      std::ranges::copy(mapped_[i].bytes, buffers[i].begin());
    vk_.check_validation();
  }

 private:
  void allocate_commands() {
    const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                       .queueFamilyIndex = physical_.compute_family};
    VkCommandBufferAllocateInfo allocate{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                         .commandBufferCount = 1};
    check(vk_.CreateCommandPool(device_, &pool, nullptr, &allocate.commandPool),
          "vkCreateCommandPool");
    check(vk_.AllocateCommandBuffers(device_, &allocate, &commands_), "vkAllocateCommandBuffers");
    const VkEventCreateInfo event{VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
    check(vk_.CreateEvent(device_, &event, nullptr, &finished_), "vkCreateEvent");
  }

  void create_layouts() {
    std::vector<std::vector<VkDescriptorSetLayoutBinding>> sets(1);
    for (const Kernel::Binding& binding : kernel_.bindings) {
      sets.resize(std::max(count(sets), binding.set + 1));
      sets[binding.set].push_back(
          {binding.binding, descriptor_type(binding), 1, VK_SHADER_STAGE_COMPUTE_BIT});
    }
    set_layouts_.clear();
    for (const auto& set : sets) {
      set_layouts_.push_back(
          compiled_->make(vk_.CreateDescriptorSetLayout, vk_.DestroyDescriptorSetLayout,
                          {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                           .bindingCount = count(set),
                           .pBindings = set.data()},
                          "vkCreateDescriptorSetLayout"));
    }
    const VkPushConstantRange push{VK_SHADER_STAGE_COMPUTE_BIT, 0, count(kernel_.push_constants)};
    layout_ = compiled_->make(vk_.CreatePipelineLayout, vk_.DestroyPipelineLayout,
                              {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                               .setLayoutCount = count(set_layouts_),
                               .pSetLayouts = set_layouts_.data(),
                               .pushConstantRangeCount = push.size > 0,
                               .pPushConstantRanges = &push},
                              "vkCreatePipelineLayout");
  }

  // A compiler may exhaust memory on one shader, so here a lack of it counts against the driver.
  void create_pipeline(const std::vector<std::uint32_t>& words) {
    const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                        .codeSize = 4 * words.size(),
                                        .pCode = words.data()};
    VkShaderModule module{};
    check(vk_.CreateShaderModule(device_, &code, nullptr, &module), "vkCreateShaderModule");
    compiled_->adopt(module, vk_.DestroyShaderModule);
    std::vector<VkSpecializationMapEntry> entries;
    Bytes values;
    for (const auto& [id, value] : kernel_.specialization) {
      entries.push_back({id, count(values), value.size()});
      values.insert(values.end(), value.begin(), value.end());
    }
    const VkSpecializationInfo specialization{count(entries), entries.data(), values.size(),
                                              values.data()};
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo required{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = kernel_.subgroup_size};
    VkComputePipelineCreateInfo create{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module,
                  .pName = kernel_.entry_point.c_str(),
                  .pSpecializationInfo = &specialization},
        .layout = layout_};
    if (physical_.can_require_subgroup_size()) create.stage.pNext = &required;
    // VUID-VkPipelineShaderStageCreateInfo-pNext-02757 and -flags-02759
    if (kernel_.local_size[0] % kernel_.subgroup_size == 0)
      create.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    check(vk_.CreateComputePipelines(device_, VK_NULL_HANDLE, 1, &create, nullptr, &pipeline_),
          "vkCreateComputePipelines");
    compiled_->adopt(pipeline_, vk_.DestroyPipeline);
  }

  void place(const Kernel::Address& address, const std::vector<MappedBuffer>& buffers) {
    const VkBufferDeviceAddressInfo target{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                           .buffer = buffers.at(address.target).handle};
    std::uint8_t* holder = address.holder == Kernel::Address::push
                               ? kernel_.push_constants.data()
                               : buffers.at(address.holder).bytes.data();
    write_bits(holder + address.offset, sizeof(VkDeviceAddress),
               vk_.GetBufferDeviceAddress(device_, &target) + address.target_offset);
  }

  std::vector<VkDescriptorSet> bind(Objects& objects, const std::vector<MappedBuffer>& buffers) {
    const std::uint32_t most = count(kernel_.bindings) + 1;
    const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, most},
                                          {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, most}};
    const VkDescriptorSetAllocateInfo allocate{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = objects.make(vk_.CreateDescriptorPool, vk_.DestroyDescriptorPool,
                                       {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                        .maxSets = count(set_layouts_),
                                        .poolSizeCount = std::size(sizes),
                                        .pPoolSizes = sizes},
                                       "vkCreateDescriptorPool"),
        .descriptorSetCount = count(set_layouts_),
        .pSetLayouts = set_layouts_.data()};
    std::vector<VkDescriptorSet> sets(set_layouts_.size());
    check_allocation(vk_.AllocateDescriptorSets(device_, &allocate, sets.data()),
                     "vkAllocateDescriptorSets");
    for (const Kernel::Binding& binding : kernel_.bindings) {
      const VkDescriptorBufferInfo range{buffers.at(binding.buffer).handle, 0, VK_WHOLE_SIZE};
      const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                       .dstSet = sets[binding.set],
                                       .dstBinding = binding.binding,
                                       .descriptorCount = 1,
                                       .descriptorType = descriptor_type(binding),
                                       .pBufferInfo = &range};
      vk_.UpdateDescriptorSets(device_, 1, &write, 0, nullptr);
    }
    return sets;
  }

  void record(const std::vector<VkDescriptorSet>& sets) {
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check_allocation(vk_.BeginCommandBuffer(commands_, &begin), "vkBeginCommandBuffer");
    vk_.CmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
    vk_.CmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, count(sets),
                              sets.data(), 0, nullptr);
    if (const Bytes& push = kernel_.push_constants; !push.empty()) {
      vk_.CmdPushConstants(commands_, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, count(push),
                           push.data());
    }
    vk_.CmdDispatch(commands_, kernel_.workgroups[0], kernel_.workgroups[1], kernel_.workgroups[2]);
    // Waiting for the queue does not by itself make the shader's writes visible to the host.
    const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                  VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
    vk_.CmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                           VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, nullptr, 0, nullptr);
    vk_.CmdSetEvent(commands_, finished_, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    check_allocation(vk_.EndCommandBuffer(commands_), "vkEndCommandBuffer");
  }

  // The submission makes the host's writes visible to the device.
  void submit_and_wait() {
    const VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                              .commandBufferCount = 1,
                              .pCommandBuffers = &commands_};
    check_allocation(vk_.QueueSubmit(queue_, 1, &submit, VK_NULL_HANDLE), "vkQueueSubmit");
    check_allocation(vk_.QueueWaitIdle(queue_), "vkQueueWaitIdle");
    // A wait may succeed on a lost device, whose buffers must not pass for the shader's results.
    const VkResult status = vk_.GetEventStatus(device_, finished_);
    if (status == VK_EVENT_RESET) throw Error("the device was lost: the dispatch did not finish");
    if (status != VK_EVENT_SET) check_allocation(status, "vkGetEventStatus");
    check_allocation(vk_.ResetEvent(device_, finished_), "vkResetEvent");
  }

  Instance vk_;
  PhysicalDevice physical_;
  VkDevice device_{};
  VkQueue queue_{};
  VkCommandBuffer commands_{};
  VkEvent finished_{};
  std::optional<HostMemory> memory_;

  std::chrono::duration<double> preparation_time_{};
  Kernel kernel_;
  std::optional<Objects> compiled_;  // owns the three below
  std::vector<VkDescriptorSetLayout> set_layouts_;
  VkPipelineLayout layout_{};
  VkPipeline pipeline_{};

  // Further runs of a kernel use the buffers, the descriptors and the commands of the first.
  std::optional<Objects> prepared_;
  std::vector<MappedBuffer> mapped_;
};

}  // namespace
}  // namespace vulkan

std::unique_ptr<Runner> open_vulkan(std::uint32_t index, bool validate, bool robust) {
  return std::make_unique<vulkan::VulkanRunner>(index, validate, robust);
}

}  // namespace coopref
