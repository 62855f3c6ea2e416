#include "emulator/simt/subgroup.h"

#include <algorithm>

#include "emulator/simt/team.h"
#include "emulator/simt/workgroup.h"

namespace coopref::simt {
namespace {

Mask lanes_present(const Program& program, std::uint32_t subgroup) {
  const std::uint32_t size = program.launch.subgroup_size;
  return first_lanes(std::min(size, program.invocations() - subgroup * size));
}

}  // namespace

Subgroup::Subgroup(const Code& code, Context& model, Workgroup& parent, std::uint32_t index)
    : registers(code, index, lanes_present(code.program, index)),
      doubts(code.program),
      context(model),
      workgroup(parent),
      code_(code),
      index_(index),
      present_(lanes_present(code.program, index)),
      active_(registers.select(present_)) {}

void Subgroup::restart() {
  doubts.clear();
  polls_ = 0;
  state_ = State::ready;
  enter(0, stop, present_);
}

void Subgroup::run() {
  context.agent.subgroup = index_;
  const Operation* const code = code_.operations.data();
  Word* const rows = registers.row(0);
  Mask* const marked = registers.marked();
  const std::uint32_t length = registers.length();
  for (state_ = State::ready; state_ == State::ready;) {
    const Operation* next = code + position_;
    const Mask lanes = active();
    const Mask in_doubt = doubts.lanes() & lanes;
    for (; next->kernel && in_doubt == 0; ++next) {
      const auto& [x, y, z, w] = next->rows.operands;
      if (((marked[x] | marked[y] | marked[z] | marked[w]) & lanes) != 0) break;
      if (!next->kernel(next->rows, rows, active_.row.data(), length)) break;
      for (const Register result : next->rows.results) {
        if (marked[result] != 0) marked[result] &= ~lanes;
      }
    }
    const auto position = static_cast<std::uint32_t>(next - code);
    context.site = next->site;
    position_ = position;
    workgroup.count_steps(next->weight);
    ++position_;
    next->execute(*this, *next->step);
    if (in_doubt != 0) doubts.note_steps(position, position + 1, lanes);
  }
}

void Subgroup::report_undefined(std::string_view harm, Site origin) const {
  context.report(Rule::uninitialized,
                 fmt::format("{}; it comes from {}", harm, context.describe_site(origin)));
}

void Subgroup::park(Label target, Mask lanes) {
  const std::uint32_t position = code_.program.positions[target];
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
    activate(first.lanes);
    first.position = parked_.back().position;
    first.lanes = parked_.back().lanes;
    parked_.pop_back();
    return;
  }
  const Frame& caller = frames_.back();
  position_ = caller.position;
  activate(caller.active);
  first_parked_ = caller.first_parked;
  frames_.pop_back();
  if (position_ == stop) state_ = State::finished;
}

void Subgroup::enter(std::uint32_t position, std::uint32_t return_to, Mask lanes) {
  // Functions keep their values in fixed registers, so each can be under way only once.
  if (frames_.size() > code_.program.functions.size()) {
    throw InvalidInput("the program calls a function from within itself");
  }
  frames_.push_back({return_to, active(), first_parked_});
  position_ = position;
  activate(lanes);
  first_parked_ = parked_.size();
}

void Subgroup::call_back(const Function& function, Mask lanes) {
  const auto suspended = std::tuple(position_, state_, context.agent, context.site);
  in_callback_ = true;
  enter(code_.program.positions[function.entry], stop, lanes);
  run();
  in_callback_ = false;
  std::tie(position_, state_, context.agent, context.site) = suspended;
}

void Subgroup::meet(Scope scope, const Step& step, Collective collective) {
  act_as(Agent::all);
  context.begin_collective();
  if (active() != present_) {
    context.fail(Rule::divergent,
                 fmt::format("the whole {} must execute this, but lane {} does not", scope,
                             first_lane(present_ & ~active())));
  }
  if (scope == Scope::subgroup) {
    Team team({this, 1});
    collective(team, step);
  } else {
    awaited_ = collective;
    state_ = State::meeting;
  }
}

bool Subgroup::meets_with(const Subgroup& other) const {
  return position_ == other.position_ &&
         std::ranges::equal(frames_, other.frames_, {}, &Frame::position, &Frame::position);
}

void Subgroup::lead(Team& team) {
  context.site = site();
  awaited_(team, *code_.operations[position_ - 1].step);
  for (Subgroup& member : team.members) member.state_ = State::ready;
}

void Subgroup::note_poll() {
  // Code that only looks at a few flags keeps its turn.
  constexpr std::uint32_t patience = 8;
  if (in_callback_ || ++polls_ < patience) return;
  polls_ = 0;
  state_ = State::polling;
}

bool Subgroup::has_atomics_ahead() const {
  const auto ahead = [&](std::uint32_t position) {
    return position != stop && code_.atomics_ahead[position];
  };
  return in_callback_ || ahead(state_ == State::meeting ? position_ - 1 : position_) ||
         std::ranges::any_of(frames_, ahead, &Frame::position) ||
         std::ranges::any_of(parked_, ahead, &Parked::position);
}

void Subgroup::record(std::vector<Word>& state) const {
  const auto add = [&](std::uint32_t position, Mask lanes) {
    state.insert(state.end(), {position, static_cast<Word>(lanes), static_cast<Word>(lanes >> 32)});
  };
  add(position_, active());
  for (const Frame& frame : frames_) add(frame.position, frame.active);
  for (const Parked& parked : parked_) add(parked.position, parked.lanes);
  registers.record(state);
}

}  // namespace coopref::simt
