#include "drivers/vulkan/descriptors.h"

#include <cstring>

#include "drivers/vulkan/pool.h"

struct VkDescriptorSetLayout_T : coopref::icd::DescriptorSet {
  using DescriptorSet::DescriptorSet;
};
struct VkDescriptorPool_T : coopref::icd::Pool<VkDescriptorSet_T> {};

namespace coopref::icd {
namespace {

bool is_dynamic(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
         type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

bool is_of_buffer(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ||
         is_dynamic(type);
}

/// Calls `visit(i, range)` for `count` consecutive descriptors.
template <class Set, class Visit>
void for_consecutive(Set& set, DescriptorSet::Place first, std::uint32_t count, Visit visit) {
  auto next = set.descriptors.lower_bound(first);
  for (std::uint32_t i = 0; i < count && next != set.descriptors.end(); ++i, ++next)
    visit(i, next->second.range);
}

BufferRange range_of(const VkDescriptorBufferInfo& info) {
  return info.buffer ? info.buffer->range(info.offset, info.range) : BufferRange{};
}

}  // namespace

DescriptorSet::DescriptorSet(const VkDescriptorSetLayoutCreateInfo& layout) {
  for (const auto& binding : std::span(layout.pBindings, layout.bindingCount)) {
    if (!is_of_buffer(binding.descriptorType)) continue;
    for (std::uint32_t element = 0; element < binding.descriptorCount; ++element)
      descriptors[{binding.binding, element}].type = binding.descriptorType;
  }
}

void DescriptorSet::write(const VkWriteDescriptorSet& update) {
  if (!is_of_buffer(update.descriptorType)) return;
  for_consecutive(*this, {update.dstBinding, update.dstArrayElement}, update.descriptorCount,
                  [&](std::uint32_t i, BufferRange& to) { to = range_of(update.pBufferInfo[i]); });
}

void DescriptorSet::apply_offsets(std::span<const std::uint32_t>& offsets) {
  for (auto& [place, descriptor] : descriptors) {
    if (!is_dynamic(descriptor.type) || offsets.empty()) continue;
    descriptor.range.start += offsets.front();
    descriptor.range.offset += offsets.front();
    offsets = offsets.subspan(1);
  }
}

PipelineLayout::PipelineLayout(const VkPipelineLayoutCreateInfo& info) {
  for (const DescriptorSet* set : std::span(info.pSetLayouts, info.setLayoutCount))
    sets.push_back(set ? *set : DescriptorSet());
}

DescriptorUpdateTemplate::DescriptorUpdateTemplate(const VkDescriptorUpdateTemplateCreateInfo& info)
    : entries(info.pDescriptorUpdateEntries,
              info.pDescriptorUpdateEntries + info.descriptorUpdateEntryCount) {}

void DescriptorUpdateTemplate::apply(DescriptorSet& set, const void* data) const {
  for (const VkDescriptorUpdateTemplateEntry& entry : entries) {
    if (!is_of_buffer(entry.descriptorType)) continue;
    const auto write = [&](std::uint32_t i, BufferRange& to) {
      VkDescriptorBufferInfo info;
      std::memcpy(&info, static_cast<const char*>(data) + entry.offset + i * entry.stride,
                  sizeof info);
      to = range_of(info);
    };
    for_consecutive(set, {entry.dstBinding, entry.dstArrayElement}, entry.descriptorCount, write);
  }
}

VkResult vkCreateDescriptorSetLayout(VkDevice, const VkDescriptorSetLayoutCreateInfo* info,
                                     Callbacks, VkDescriptorSetLayout* layout) {
  return create(layout, *info);
}

void vkDestroyDescriptorSetLayout(VkDevice, VkDescriptorSetLayout layout, Callbacks) {
  delete layout;
}

void vkGetDescriptorSetLayoutSupport(VkDevice, const VkDescriptorSetLayoutCreateInfo*,
                                     VkDescriptorSetLayoutSupport* support) {
  support->supported = VK_TRUE;
}

VkResult vkCreatePipelineLayout(VkDevice, const VkPipelineLayoutCreateInfo* info, Callbacks,
                                VkPipelineLayout* layout) {
  return create(layout, *info);
}

void vkDestroyPipelineLayout(VkDevice, VkPipelineLayout layout, Callbacks) { delete layout; }

VkResult vkCreateDescriptorPool(VkDevice, const VkDescriptorPoolCreateInfo*, Callbacks,
                                VkDescriptorPool* pool) {
  return create(pool);
}

void vkDestroyDescriptorPool(VkDevice, VkDescriptorPool pool, Callbacks) { delete pool; }

VkResult vkResetDescriptorPool(VkDevice, VkDescriptorPool pool, VkDescriptorPoolResetFlags) {
  pool->objects.clear();
  return VK_SUCCESS;
}

VkResult vkAllocateDescriptorSets(VkDevice, const VkDescriptorSetAllocateInfo* info,
                                  VkDescriptorSet* sets) {
  for (std::uint32_t i = 0; i < info->descriptorSetCount; ++i) {
    sets[i] = info->descriptorPool->allocate();
    sets[i]->descriptors = info->pSetLayouts[i]->descriptors;
  }
  return VK_SUCCESS;
}

VkResult vkFreeDescriptorSets(VkDevice, VkDescriptorPool pool, std::uint32_t count,
                              const VkDescriptorSet* sets) {
  pool->free({sets, count});
  return VK_SUCCESS;
}

void vkUpdateDescriptorSets(VkDevice, std::uint32_t write_count, const VkWriteDescriptorSet* writes,
                            std::uint32_t copy_count, const VkCopyDescriptorSet* copies) {
  for (const auto& write : std::span(writes, write_count)) write.dstSet->write(write);
  for (const auto& copy : std::span(copies, copy_count)) {
    if (!copy.srcSet->descriptors.contains({copy.srcBinding, 0})) continue;  // of no buffers
    std::vector<BufferRange> ranges(copy.descriptorCount);
    for_consecutive(*copy.srcSet, {copy.srcBinding, copy.srcArrayElement}, copy.descriptorCount,
                    [&](std::uint32_t i, const BufferRange& from) { ranges[i] = from; });
    for_consecutive(*copy.dstSet, {copy.dstBinding, copy.dstArrayElement}, copy.descriptorCount,
                    [&](std::uint32_t i, BufferRange& to) { to = ranges[i]; });
  }
}

VkResult vkCreateDescriptorUpdateTemplate(VkDevice,
                                          const VkDescriptorUpdateTemplateCreateInfo* info,
                                          Callbacks, VkDescriptorUpdateTemplate* update) {
  return create(update, *info);
}

void vkDestroyDescriptorUpdateTemplate(VkDevice, VkDescriptorUpdateTemplate update, Callbacks) {
  delete update;
}

void vkUpdateDescriptorSetWithTemplate(VkDevice, VkDescriptorSet set,
                                       VkDescriptorUpdateTemplate update, const void* data) {
  update->apply(*set, data);
}

}  // namespace coopref::icd
