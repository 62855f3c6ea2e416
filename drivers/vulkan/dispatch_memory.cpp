#include "drivers/vulkan/dispatch_memory.h"

#include "drivers/vulkan/device.h"

namespace coopref::icd {
namespace {

const BufferRange* bound_range(const CommandBuffer::Bound& bound, const spirv::Resource& resource) {
  const auto set = bound.sets.find(resource.set);
  if (set == bound.sets.end()) return nullptr;
  const auto found = set->second.descriptors.find({resource.binding, 0});
  return found == set->second.descriptors.end() ? nullptr : &found->second.range;
}

bool overlap(const BufferRange& x, const BufferRange& y) {
  return x.start < y.start + y.size && y.start < x.start + x.size &&
         x.allocation.lock() == y.allocation.lock();
}

/// The first run of bytes in an extent that have undefined bits, and no instruction as its origin.
std::optional<Extent> first_unwritten(const Memory& memory, const Extent& within) {
  if (memory.is_defined(within.start, within.end - within.start)) return std::nullopt;
  const auto is_unwritten = [&](std::uint64_t at) {
    return !memory.is_defined(at, 1) && !memory.origin(at, 1);
  };
  Extent run{within.start, within.start};
  while (run.start < within.end && !is_unwritten(run.start)) ++run.start;
  for (run.end = run.start; run.end < within.end && is_unwritten(run.end);) ++run.end;
  return run.start < run.end ? std::optional(run) : std::nullopt;
}

}  // namespace

DispatchMemory::DispatchMemory(const Device& device, const CommandBuffer::Bound& bound)
    : resources_(bound.pipeline->lowered->summary.resources), push_bytes_(bound.push_constants) {
  const Pipeline& pipeline = *bound.pipeline;
  for (const spirv::Resource& resource : resources_) {
    if (resource.kind == spirv::Resource::Kind::push)
      push_bytes_.resize(std::max(push_bytes_.size(), resource.type->size));
    if (resource.kind != spirv::Resource::Kind::binding) continue;
    if (const BufferRange* range = bound_range(bound, resource))
      add_region(*range, resource.name, &resource, 0, resource.written);
  }
  if (pipeline.takes_addresses) {
    for (const auto& [address, buffer] : device.addressed) {
      add_region(buffer->range(), fmt::format("the buffer at {:#x}", address), nullptr, address,
                 pipeline.lowered->summary.writes_by_address);
    }
  }
  for (Region& region : regions_) {
    const bool writable = region.written || shares_written_bytes(region);
    region.memory = region.range.memory(region.role, static_cast<Memory::Writable>(writable));
    region.memory->touched = &region.touched;
    if (!region.resource) addresses_.add(region.address, *region.memory);
  }

  const std::size_t pushed = bound.push_constants.size();
  push_ = Memory::in_place(
      "the push constants", push_bytes_, Memory::Writable::no,
      static_cast<Memory::Defined>(pushed == push_bytes_.size() || !pipeline.settings.checks));
  push_->define(0, pushed);
}

void DispatchMemory::add_region(const BufferRange& range, std::string role,
                                const spirv::Resource* resource, VkDeviceAddress address,
                                bool written) {
  if (!range.allocation.expired())
    regions_.emplace_back(range, std::move(role), resource, address, written);
}

bool DispatchMemory::shares_written_bytes(const Region& region) const {
  return std::ranges::any_of(regions_, [&](const Region& other) {
    return other.written && overlap(region.range, other.range);
  });
}

void DispatchMemory::lend_to(simt::Request& request) {
  for (const spirv::Resource& resource : resources_)
    request.memories.push_back(resource.kind == spirv::Resource::Kind::push ? &*push_ : nullptr);
  for (Region& region : regions_) {
    if (region.resource) {
      request.memories[region.resource - resources_.data()] = &*region.memory;
    } else if (region.written) {
      request.memories.push_back(&*region.memory);
    }
  }
  request.addresses = &addresses_;
}

std::optional<std::string> DispatchMemory::describe_unwritten_read() const {
  for (const Region& region : regions_) {
    for (const Extent& read : region.touched.by(Touch::read)) {
      if (const auto run = first_unwritten(*region.memory, read)) {
        return fmt::format("the dispatch reads bytes {} to {} of {}, which nothing wrote",
                           run->start, run->end - 1, region.memory->name());
      }
    }
  }
  return std::nullopt;
}

void DispatchMemory::define_written() {
  for (Region& region : regions_) {
    for (const Touch touch : {Touch::write, Touch::atomic}) {
      for (const auto [start, end] : region.touched.by(touch))
        region.memory->define(start, end - start);
    }
  }
}

std::vector<CommandAccess> DispatchMemory::accesses(const std::string& kernel,
                                                    std::uint64_t dispatch) const {
  using enum CommandAccess::Kind;
  std::vector<CommandAccess> all;
  for (const Region& region : regions_) {
    const bool uniform = region.resource && region.resource->uniform;
    for (const auto& [touch, kind] : {std::pair(Touch::read, uniform ? uniform_read : storage_read),
                                      {Touch::write, storage_write},
                                      {Touch::atomic, storage_atomic}}) {
      Extents bytes = region.touched.by(touch);
      if (bytes.empty()) continue;
      const VkDeviceSize start = region.range.start;
      for (Extent& extent : bytes) extent = {start + extent.start, start + extent.end};
      all.push_back({kind, region.range.allocation.lock().get(), std::move(bytes), start,
                     region.memory->name(), kernel, dispatch});
    }
  }
  return all;
}

}  // namespace coopref::icd
