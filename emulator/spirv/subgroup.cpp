#include "emulator/spirv/subgroup.h"

#include <algorithm>

#include "emulator/spirv/team.h"
#include "emulator/spirv/workgroup.h"

namespace coopref::spirv {

Subgroup::Subgroup(const Program& program, Context& model, Workgroup* workgroup,
                   std::uint32_t index, std::uint32_t lanes, Mask present)
    : registers(program.image, lanes, index),
      context(model),
      program_(program),
      workgroup_(workgroup),
      index_(index),
      present_(present),
      entered_(present),
      active_(present) {}

void Subgroup::restart() {
  in_doubt_ = 0;
  doubts_.clear();
  doubtful_.clear();
  enter(0, stop, present_);
}

void Subgroup::run() {
  context.agent.subgroup = index_;
  awaited_ = nullptr;
  const Program::Operation* code = program_.code.data();
  std::int64_t steps = 0;
  constexpr std::int64_t between_counts = 1024;
  for (running_ = true; running_;) {
    const Program::Operation& operation = code[position_++];
    context.site = operation.site;
    operation.step(*this);
    if (++steps == between_counts) workgroup_->count_steps(std::exchange(steps, 0));
  }
  workgroup_->count_steps(steps);
}

void Subgroup::park(Label target, Mask lanes) {
  if (lanes == 0) return;
  const std::uint32_t position = program_.positions[target];
  for (Parked& parked : std::span(parked_).subspan(first_parked_)) {
    if (parked.position == position) {
      parked.lanes |= lanes;
      return;
    }
  }
  parked_.push_back({position, lanes});
}

void Subgroup::resume() {
  if (parked_.size() > first_parked_) {
    Parked& first =
        *std::ranges::min_element(std::span(parked_).subspan(first_parked_), {}, &Parked::position);
    position_ = first.position;
    active_ = first.lanes;
    first = parked_.back();
    parked_.pop_back();
    return;
  }
  const Frame& caller = frames_.back();
  position_ = caller.position;
  entered_ = caller.entered;
  active_ = caller.active;
  first_parked_ = caller.first_parked;
  frames_.pop_back();
  if (position_ == stop) running_ = false;
}

void Subgroup::enter(std::uint32_t position, std::uint32_t return_to, Mask lanes) {
  frames_.push_back({return_to, entered_, active_, first_parked_});
  position_ = position;
  entered_ = active_ = lanes;
  first_parked_ = parked_.size();
}

void Subgroup::call(const Function& function) {
  enter(program_.positions[function.entry], position_, active_);
}

void Subgroup::call_back(const Function& function, Mask lanes) {
  const auto suspended = std::tuple(position_, running_, context.agent, context.site);
  enter(program_.positions[function.entry], stop, lanes);
  run();
  std::tie(position_, running_, context.agent, context.site) = suspended;
}

void Subgroup::meet(Scope scope, const Collective& collective) {
  act_as(Agent::all);
  context.begin_collective();
  if (active_ != present_) {
    context.fail(Rule::divergent,
                 fmt::format("the whole {} must execute this, but lane {} does not", scope,
                             first_lane(present_ & ~active_)));
  }
  if (scope == Scope::subgroup) {
    Team team({this, 1});
    collective(team);
  } else {
    awaited_ = &collective;
    running_ = false;
  }
}

bool Subgroup::waits_with(const Subgroup& other) const {
  return position_ == other.position_ &&
         std::ranges::equal(frames_, other.frames_, {}, &Frame::position, &Frame::position);
}

void Subgroup::doubt(Mask lanes, Label end) {
  // The paths of an inner branch meet no later than those of an outer one.
  lanes &= ~in_doubt_;
  if (lanes == 0) return;
  doubts_.push_back({position_, end, lanes});
  in_doubt_ |= lanes;
}

void Subgroup::note_doubtful(Range variable, Mask lanes) {
  for (std::uint32_t i = 0; i < variable.count; ++i) doubtful_[variable.first + i] |= lanes;
}

void Subgroup::settle(Label end, Range chosen) {
  Mask settled = 0;
  for (Doubt& doubt : doubts_) {
    const Mask lanes = doubt.end == end ? doubt.lanes & active_ : 0;
    if (lanes == 0) continue;
    // The path that was not taken counts too.
    auto skipped = std::ranges::lower_bound(program_.assignments, doubt.start, {},
                                            &Program::Assignment::position);
    for (; skipped != program_.assignments.end() && skipped->position < program_.positions[end];
         ++skipped) {
      note_doubtful(skipped->variable, lanes);
    }
    doubt.lanes &= ~lanes;
    settled |= lanes;
  }
  if (settled == 0) return;
  note_doubtful(chosen, settled);
  for (auto& [cell, lanes] : doubtful_) {
    registers.make_undefined(cell, lanes & settled);
    lanes &= ~settled;
  }
  std::erase_if(doubtful_, [](const auto& entry) { return entry.second == 0; });
  std::erase_if(doubts_, [](const Doubt& doubt) { return doubt.lanes == 0; });
  in_doubt_ &= ~settled;
}

}  // namespace coopref::spirv
