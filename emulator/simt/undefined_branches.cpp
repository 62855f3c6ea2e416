#include "emulator/simt/undefined_branches.h"

#include <algorithm>

namespace coopref::simt {

Site UndefinedBranches::origin(std::uint32_t lane) const {
  return std::ranges::find_if(open_, [&](const OpenBranch& x) { return has_lane(x.lanes, lane); })
      ->origin;
}

void UndefinedBranches::begin(Mask lanes, Site origin, std::uint32_t position, Label join) {
  // The paths of an inner branch join no later than those of an outer one.
  lanes &= ~lanes_;
  if (lanes == 0) return;
  open_.push_back({position, join, lanes, origin});
  lanes_ |= lanes;
}

void UndefinedBranches::note_assigned(Range variable, Mask lanes) {
  if ((lanes & lanes_) == 0) return;
  for (Register at = variable.first; at < variable.end(); ++at) assigned_[at] |= lanes & lanes_;
}

std::span<const Program::Assignment> UndefinedBranches::assignments(std::uint32_t first,
                                                                    std::uint32_t end) const {
  const auto from = [&](std::uint32_t position) {
    return std::ranges::lower_bound(program_.assignments, position, {},
                                    &Program::Assignment::position);
  };
  return {from(first), from(std::max(first, end))};
}

void UndefinedBranches::note_step(std::uint32_t position, Mask lanes) {
  for (const auto& assignment : assignments(position, position + 1))
    note_assigned(assignment.variable, lanes);
}

void UndefinedBranches::join_paths(Registers& registers, const JoinPaths& step, Mask active) {
  for (OpenBranch& doubt : open_) {
    const Mask joined = doubt.join == step.join ? doubt.lanes & active : 0;
    if (joined == 0) continue;
    // The path that was not taken counts too.
    for (const auto& assignment : assignments(doubt.start, program_.positions[step.join])) {
      if (!assignment.is_indexed) note_assigned(assignment.variable, joined);
    }
    note_assigned(step.chosen, joined);
    for (auto& [at, lanes] : assigned_) {
      registers.make_undefined(at, lanes & joined, doubt.origin);
      lanes &= ~joined;
    }
    doubt.lanes &= ~joined;
    lanes_ &= ~joined;
  }
  std::erase_if(assigned_, [](const auto& entry) { return entry.second == 0; });
  std::erase_if(open_, [](const OpenBranch& doubt) { return doubt.lanes == 0; });
}

void UndefinedBranches::clear() {
  lanes_ = 0;
  open_.clear();
  if (!assigned_.empty()) assigned_.clear();
}

}  // namespace coopref::simt
