#include "emulator/simt/doubts.h"

#include <algorithm>

namespace coopref::simt {

Site Doubts::origin(std::uint32_t lane) const {
  return std::ranges::find_if(open_, [&](const Doubt& x) { return has_lane(x.lanes, lane); })
      ->origin;
}

void Doubts::begin(Mask lanes, Site origin, std::uint32_t position, Label join) {
  // The paths of an inner branch join no later than those of an outer one.
  lanes &= ~lanes_;
  if (lanes == 0) return;
  open_.push_back({position, join, lanes, origin});
  lanes_ |= lanes;
}

void Doubts::note_assigned(Range variable, Mask lanes) {
  if ((lanes & lanes_) == 0) return;
  for (Register at = variable.first; at < variable.end(); ++at) assigned_[at] |= lanes & lanes_;
}

void Doubts::note_steps(std::uint32_t first, std::uint32_t end, Mask lanes) {
  const auto& all = program_.assignments;
  auto next = std::ranges::lower_bound(all, first, {}, &Program::Assignment::position);
  for (; next != all.end() && next->position < end; ++next) note_assigned(next->variable, lanes);
}

void Doubts::settle(Registers& registers, const Settle& step, Mask active) {
  for (Doubt& doubt : open_) {
    const Mask settled = doubt.join == step.join ? doubt.lanes & active : 0;
    if (settled == 0) continue;
    // The path that was not taken counts too.
    note_steps(doubt.start, program_.positions[step.join], settled);
    note_assigned(step.chosen, settled);
    for (auto& [at, lanes] : assigned_) {
      registers.make_undefined(at, lanes & settled, doubt.origin);
      lanes &= ~settled;
    }
    doubt.lanes &= ~settled;
    lanes_ &= ~settled;
  }
  std::erase_if(assigned_, [](const auto& entry) { return entry.second == 0; });
  std::erase_if(open_, [](const Doubt& doubt) { return doubt.lanes == 0; });
}

void Doubts::clear() {
  lanes_ = 0;
  open_.clear();
  if (!assigned_.empty()) assigned_.clear();
}

}  // namespace coopref::simt
