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

void UndefinedBranches::note_steps(std::uint32_t first, std::uint32_t end, Mask lanes) {
  const auto& all = program_.assignments;
  auto next = std::ranges::lower_bound(all, first, {}, &Program::Assignment::position);
  for (; next != all.end() && next->position < end; ++next) note_assigned(next->variable, lanes);
}

void UndefinedBranches::join_paths(Registers& registers, const JoinPaths& step, Mask active) {
  for (OpenBranch& doubt : open_) {
    const Mask joined = doubt.join == step.join ? doubt.lanes & active : 0;
    if (joined == 0) continue;
    // The path that was not taken counts too.
    note_steps(doubt.start, program_.positions[step.join], joined);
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
