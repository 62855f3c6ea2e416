// Descriptor sets. Only those of buffers hold anything.
#pragma once

#include <map>

#include "drivers/vulkan/memory.h"

namespace coopref::icd {

struct DescriptorSet {
  struct Descriptor {
    VkDescriptorType type;
    BufferRange range{};
  };
  /// A binding, and an element of its array. Writes run on in this order.
  using Place = std::pair<std::uint32_t, std::uint32_t>;

  DescriptorSet() = default;
  explicit DescriptorSet(const VkDescriptorSetLayoutCreateInfo& layout);

  void write(const VkWriteDescriptorSet& update);
  /// Takes one offset from the front for each dynamic buffer.
  void apply_offsets(std::span<const std::uint32_t>& offsets);

  std::map<Place, Descriptor> descriptors;
};

/// A layout is a set into which nothing has been written.
struct PipelineLayout {
  explicit PipelineLayout(const VkPipelineLayoutCreateInfo& info);

  std::vector<DescriptorSet> sets;
};

struct DescriptorUpdateTemplate {
  explicit DescriptorUpdateTemplate(const VkDescriptorUpdateTemplateCreateInfo& info);

  void apply(DescriptorSet& set, const void* data) const;

  std::vector<VkDescriptorUpdateTemplateEntry> entries;
};

}  // namespace coopref::icd

COOPREF_HANDLE(DescriptorSet);
COOPREF_HANDLE(PipelineLayout);
COOPREF_HANDLE(DescriptorUpdateTemplate);
