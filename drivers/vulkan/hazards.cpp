#include "drivers/vulkan/hazards.h"

namespace coopref::icd {
namespace {

using Kind = CommandAccess::Kind;
using Stages = VkPipelineStageFlags2;

// Older accesses are forgotten, so that a program that never waits does not slow down for ever.
constexpr std::size_t most_pending = 8192;

constexpr Stages top_stage = VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT,
                 indirect_stage = VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT,
                 compute_stage = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,
                 transfer_stage = VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT,
                 conversion_stage = VK_PIPELINE_STAGE_2_CONVERT_COOPERATIVE_VECTOR_MATRIX_BIT_NV,
                 bottom_stage = VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT, every_stage = ~Stages{0};

constexpr VkAccessFlags2 any_read = VK_ACCESS_2_MEMORY_READ_BIT,
                         any_write = VK_ACCESS_2_MEMORY_WRITE_BIT,
                         shader_read = any_read | VK_ACCESS_2_SHADER_READ_BIT,
                         shader_write = any_write | VK_ACCESS_2_SHADER_WRITE_BIT |
                                        VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT;

/// By Kind: its stage, and the flags that name it.
constexpr struct {
  Stages stage;
  VkAccessFlags2 flags;
} kinds[] = {{indirect_stage, any_read | VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT},
             {compute_stage, shader_read | VK_ACCESS_2_UNIFORM_READ_BIT},
             {compute_stage, shader_read | VK_ACCESS_2_SHADER_STORAGE_READ_BIT},
             {transfer_stage, any_read | VK_ACCESS_2_TRANSFER_READ_BIT},
             {conversion_stage, any_read | VK_ACCESS_2_TRANSFER_READ_BIT},
             {compute_stage, shader_write},
             {compute_stage, shader_write},
             {transfer_stage, any_write | VK_ACCESS_2_TRANSFER_WRITE_BIT},
             {conversion_stage, any_write | VK_ACCESS_2_TRANSFER_WRITE_BIT}};

Stages stage_of(Kind kind) { return kinds[static_cast<int>(kind)].stage; }
std::uint16_t bit_of(Kind kind) { return 1 << static_cast<int>(kind); }

/// Copies and clears count as one stage.
Stages named_by(Stages mask) {
  if (mask & VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT) return every_stage;
  if (mask & VK_PIPELINE_STAGE_2_ALL_GRAPHICS_BIT) mask |= indirect_stage;
  if (mask & (VK_PIPELINE_STAGE_2_COPY_BIT | VK_PIPELINE_STAGE_2_CLEAR_BIT)) mask |= transfer_stage;
  return mask;
}

// An execution dependency also covers the stages that are logically earlier, or later.
Stages and_earlier(Stages mask) {
  if (mask & bottom_stage) return every_stage;
  mask = named_by(mask);
  return mask | (mask & compute_stage ? indirect_stage : 0) | (mask ? top_stage : 0);
}
Stages and_later(Stages mask) {
  if (mask & top_stage) return every_stage;
  mask = named_by(mask);
  return mask | (mask & indirect_stage ? compute_stage : 0) | (mask ? bottom_stage : 0);
}

/// The kinds of access in an access scope, with a bit for each.
std::uint16_t kinds_in(Stages stages, VkAccessFlags2 flags) {
  std::uint16_t bits = 0;
  for (std::size_t i = 0; i < std::size(kinds); ++i) {
    if ((kinds[i].stage & named_by(stages)) && (kinds[i].flags & flags)) bits |= 1 << i;
  }
  return bits;
}

Extents bytes_within(const CommandAccess& access, const BufferRange& range) {
  if (access.allocation != range.allocation.lock().get()) return {};
  return intersection(access.bytes, {{range.start, range.start + range.size}});
}

Hazard hazard_between(const CommandAccess& earlier, const CommandAccess& later, const Extent& bytes,
                      const char* reason) {
  const std::string by = earlier.dispatch == 0
                             ? earlier.kernel
                             : fmt::format("dispatch {} ({})", earlier.dispatch, earlier.kernel);
  return {
      earlier.kernel,
      fmt::format("{} bytes {} to {} of {}, which {} {} from byte {} of {} on; {}",
                  later.writes() ? "writes" : "reads", bytes.start - later.start,
                  bytes.end - 1 - later.start, later.range, by, earlier.writes() ? "wrote" : "read",
                  bytes.start - earlier.start, earlier.range, reason)};
}

}  // namespace

/// Directly, or through a chain of dependencies.
bool Hazards::Pending::precedes(std::uint32_t on_queue, Stages source_stages) const {
  const Stages own = queue == on_queue ? stage_of(access.kind) : 0;
  return ((own | waiting_stages[on_queue]) & and_earlier(source_stages)) != 0;
}

/// Null if the two may touch the same bytes.
const char* Hazards::Pending::why_unordered(std::uint32_t on_queue,
                                            const CommandAccess& later) const {
  if (!access.writes() && !later.writes()) return nullptr;
  if (access.kind == Kind::storage_atomic && later.kind == access.kind) return nullptr;
  if ((waiting_stages[on_queue] & stage_of(later.kind)) == 0) {
    return queue == on_queue ? "no barrier orders the two"
                             : "they are on different queues, and no semaphore orders the two";
  }
  if (!access.writes()) return nullptr;
  if (!available) return "they are ordered, but no barrier makes that write available";
  const Kind reading = later.kind == Kind::storage_atomic ? Kind::storage_read : later.kind;
  if (reading >= Kind::storage_write || (visible_to[on_queue] & bit_of(reading))) return nullptr;
  return "they are ordered, but no barrier makes that write visible to this read";
}

std::vector<Hazard> Hazards::add(std::uint32_t queue, std::vector<CommandAccess> accesses) {
  std::vector<Hazard> found;
  for (const CommandAccess& access : accesses) {
    for (const Pending& earlier : pending_) {
      if (earlier.access.allocation != access.allocation) continue;
      const char* reason = earlier.why_unordered(queue, access);
      if (!reason) continue;
      const Extents common = intersection(earlier.access.bytes, access.bytes);
      if (!common.empty())
        found.push_back(hazard_between(earlier.access, access, common[0], reason));
    }
  }
  if (pending_.size() > most_pending)
    pending_.erase(pending_.begin(), pending_.begin() + most_pending / 4);
  for (CommandAccess& access : accesses)
    pending_.push_back({next_number_++, queue, std::move(access)});
  return found;
}

/// Afterwards each write lies wholly inside the range, or wholly outside.
void Hazards::split_at(const BufferRange& range) {
  for (auto each = pending_.begin(); each != pending_.end(); ++each) {
    if (!each->access.writes()) continue;
    Extents inside = bytes_within(each->access, range);
    if (inside.empty() || inside == each->access.bytes) continue;
    Pending outside = *each;
    outside.access.bytes = difference(each->access.bytes, {range.start, range.start + range.size});
    each->access.bytes = std::move(inside);
    each = pending_.insert(each + 1, std::move(outside));
  }
}

void Hazards::depend(std::uint32_t queue, std::span<const Dependency> dependencies,
                     const Scope* of_event) {
  for (const Dependency& dependency : dependencies) {
    if (dependency.range) split_at(*dependency.range);
  }
  for (Pending& each : pending_) {
    if (of_event && !std::ranges::binary_search(*of_event, each.number)) continue;
    // The dependencies of one command form no chain among themselves.
    Stages waiting = 0;
    bool made_available = false;
    for (const auto& [source_stages, source_flags, target_stages, target_flags, range] :
         dependencies) {
      if (!each.precedes(queue, source_stages)) continue;
      waiting |= and_later(target_stages);
      if (!each.access.writes() || (range && bytes_within(each.access, *range).empty())) continue;
      const bool flushes =
          each.queue == queue && (kinds_in(source_stages, source_flags) & bit_of(each.access.kind));
      made_available |= flushes;
      if (flushes || each.available)
        each.visible_to[queue] |= kinds_in(target_stages, target_flags);
    }
    each.waiting_stages[queue] |= waiting;
    each.available |= made_available;
  }
}

Hazards::Scope Hazards::set_event(std::uint32_t queue, Stages stages) const {
  Scope scope;
  for (const Pending& each : pending_) {
    if (each.precedes(queue, stages)) scope.push_back(each.number);
  }
  return scope;
}

Hazards::Scope Hazards::signal(std::uint32_t queue, Stages stages) {
  for (Pending& each : pending_) each.available |= each.precedes(queue, stages);
  return set_event(queue, stages);
}

void Hazards::await_on_queue(std::uint32_t queue, Stages stages, const Scope& scope) {
  for (Pending& each : pending_) {
    if (!std::ranges::binary_search(scope, each.number)) continue;
    each.waiting_stages[queue] |= and_later(stages);
    each.visible_to[queue] = 0xFFFF;
  }
}

void Hazards::await_on_host(const Scope& scope) {
  if (scope.empty()) return;
  std::erase_if(pending_, [&](const Pending& each) {
    return std::ranges::binary_search(scope, each.number);
  });
}

void Hazards::forget(const Allocation& freed) {
  std::erase_if(pending_, [&](const Pending& each) { return each.access.allocation == &freed; });
}

}  // namespace coopref::icd
