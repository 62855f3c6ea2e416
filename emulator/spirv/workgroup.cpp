#include "emulator/spirv/workgroup.h"

#include <algorithm>

#include "emulator/spirv/team.h"

namespace coopref::spirv {

Workgroup::Workgroup(const Program& program, Context& context, std::vector<Memory*> memories,
                     std::array<std::uint32_t, 3> groups, std::uint64_t max_steps,
                     Observations& observations)
    : program_(program),
      context_(context),
      memories_(std::move(memories)),
      groups_(groups),
      max_steps_(max_steps),
      observations_(observations) {
  const std::uint32_t lanes = program.launch.subgroup_size;
  subgroups_.reserve(program.launch.subgroups);
  for (std::uint32_t i = 0; i < program.launch.subgroups; ++i) {
    const Mask present = first_lanes(std::min(lanes, program.invocations() - i * lanes));
    subgroups_.emplace_back(program, context, this, i, lanes, present);
  }
}

void Workgroup::allocate_shared() {
  shared_.clear();
  for (std::size_t i = 0; i < program_.resources.size(); ++i) {
    const Resource& resource = program_.resources[i];
    if (resource.kind != Resource::Kind::shared) continue;
    memories_[i] = &shared_.emplace_back(resource.name, Storage::shared, resource.type->size,
                                         resource.zeroed || !context_.options().checks);
  }
}

void Workgroup::run(std::uint32_t index) {
  context_.agent = {index};
  if (context_.races) context_.races->begin_workgroup(index);
  steps_ = 0;
  allocate_shared();
  for (Subgroup& subgroup : subgroups_) subgroup.restart();
  while (true) {
    for (Subgroup& subgroup : subgroups_) subgroup.run();
    if (std::ranges::all_of(subgroups_, &Subgroup::finished)) return;
    require_convergence();
    context_.agent = {index};
    context_.site = subgroups_.front().site();
    Team team(subgroups_);
    (*subgroups_.front().awaited())(team);
  }
}

void Workgroup::require_convergence() {
  const Subgroup& waiting = *std::ranges::find_if_not(subgroups_, &Subgroup::finished);
  for (const Subgroup& other : subgroups_) {
    if (other.waits_with(waiting)) continue;
    context_.agent = {context_.agent.workgroup, waiting.index()};
    context_.site = waiting.site();
    const std::string instead = other.finished() ? "has ended"
                                : other.site() == waiting.site()
                                    ? "came here through another call"
                                    : "waits at " + context_.describe_site(other.site());
    context_.fail(Rule::divergent,
                  fmt::format("the whole workgroup must execute this, but subgroup {} {}",
                              other.index(), instead));
  }
}

void Workgroup::note_non_finite(std::string_view detail) {
  if (observations_.first_non_finite) return;
  observations_.first_non_finite =
      fmt::format("{}: {}", context_.describe(context_.site, context_.agent), detail);
}

std::string Workgroup::describe(Bits value) const {
  const std::size_t number = Address::memory(value);
  if (number >= memories_.size() || !memories_[number]) return fmt::format("{:#x}", value);
  return fmt::format("byte {} of {}", static_cast<std::int64_t>(Address::offset(value)),
                     memories_[number]->name());
}

void Workgroup::missing(Bits address) const {
  if (const std::size_t number = Address::memory(address); number < program_.resources.size()) {
    throw InvalidInput(fmt::format("{} uses {}, but no data was given for it",
                                   context_.describe_site(context_.site),
                                   program_.resources[number].name));
  }
  context_.fail(Rule::out_of_bounds, fmt::format("the address {:#x} lies in no buffer", address));
}

void Workgroup::out_of_steps() const {
  context_.agent.lane = Agent::all;
  context_.fail(
      Rule::step_limit,
      fmt::format("still running after {} steps; if it does end, raise --max-steps", max_steps_));
}

}  // namespace coopref::spirv
