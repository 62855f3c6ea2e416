#include "emulator/simt/subgroup.h"

#include <algorithm>

#include "emulator/simt/scope_instance.h"
#include "emulator/simt/workgroup.h"
#include "emulator/support/multiples.h"

namespace coopref::simt {
namespace {

Mask lanes_present(const Program& program, std::uint32_t subgroup) {
  const std::uint32_t size = program.launch.subgroup_size;
  // A workgroup with more subgroups than its local size needs is a cluster of several blocks.
  subgroup %= divide_up(program.invocations(), size);
  return first_lanes(std::min(size, program.invocations() - subgroup * size));
}

}  // namespace

Subgroup::Subgroup(const Code& code, Context& model, Workgroup& parent, std::uint32_t index)
    : registers(code, index, lanes_present(code.program, index)),
      undefined_branches(code.program),
      context(model),
      workgroup(parent),
      code_(code),
      index_(index),
      present_(lanes_present(code.program, index)),
      active_(registers.select(present_)) {}

void Subgroup::restart() {
  undefined_branches.clear();
  polls_ = 0;
  state_ = State::ready;
  enter(0, stop, present_);
}

void Subgroup::run() {
  context.agent.subgroup = index_;
  code_.program.checks ? take_steps<true>() : take_steps<false>();
}

template <bool Checks>
void Subgroup::take_steps() {
  const Operation* const code = code_.operations.data();
  Word* const rows = registers.row(0);
  Mask* const marked = registers.marked();
  const std::uint32_t length = registers.length();
  for (state_ = State::ready; state_ == State::ready;) {
    const Operation* next = code + position_;
    const Mask lanes = active_.lanes;
    const bool under_undefined_branch = Checks && (undefined_branches.lanes() & lanes) != 0;
    const Word* const active = registers.active(active_);
    for (; next->kernel && !under_undefined_branch; ++next) {
      const auto& [x, y, z, w] = next->operands;
      if (Checks && ((marked[x] | marked[y] | marked[z] | marked[w]) & lanes) != 0) break;
      if (!next->kernel(next->rows, rows, active, length)) break;
      const auto& [low, high] = next->results;
      if (Checks && (marked[low] | marked[high]) != 0) {
        marked[low] &= ~lanes;
        marked[high] &= ~lanes;
      }
    }
    context.site = next->site;
    position_ = next->position;
    workgroup.count_steps(next->weight);
    position_ = next->position + 1;
    next->execute(*this, *next->step);
    if (under_undefined_branch) undefined_branches.note_step(next->position, lanes);
  }
}

void Subgroup::report_undefined(std::string_view harm, Site origin) const {
  // A value that nothing has written has its first reader as its origin.
  context.report(
      Rule::uninitialized,
      origin == context.site
          ? fmt::format(
                "{}; this instruction reads it from memory or a register that nothing has written",
                harm)
          : fmt::format("{}; it comes from {}", harm, context.describe_site(origin)));
}

void Subgroup::park_at(std::uint32_t position, Mask lanes) {
  std::size_t place = parked_.size();
  while (parked_[place - 1].position < position) --place;
  if (parked_[place - 1].position == position) {
    parked_[place - 1].lanes |= lanes;
    return;
  }
  parked_.emplace_back();
  for (std::size_t i = parked_.size() - 1; i > place; --i) {
    parked_[i].position = parked_[i - 1].position;
    parked_[i].lanes = parked_[i - 1].lanes;
  }
  parked_[place].position = position;
  parked_[place].lanes = lanes;
}

void Subgroup::resume() {
  const bool returns = parked_.back().position == stop;
  if (returns && !asleep_.empty()) {
    state_ = State::asleep;
    return;
  }
  if (returns) parked_.pop_back();
  std::vector<Waiting>& waiting = returns ? callers_ : parked_;
  position_ = waiting.back().position;
  activate(waiting.back().lanes);
  waiting.pop_back();
  if (position_ == stop) state_ = State::finished;
}

void Subgroup::enter(std::uint32_t position, std::uint32_t return_to, Mask lanes) {
  // Functions keep their values in fixed registers, so each can be under way only once.
  if (callers_.size() > code_.program.functions.size()) {
    throw InvalidInput("the program calls a function from within itself");
  }
  callers_.push_back({return_to, active()});
  parked_.push_back({stop, 0});
  position_ = position;
  activate(lanes);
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
    ScopeInstance team({this, 1});
    collective(team, step);
  } else {
    awaited_ = collective;
    state_ = State::meeting;
  }
}

bool Subgroup::meets_with(const Subgroup& other) const {
  return position_ == other.position_ &&
         std::ranges::equal(callers_, other.callers_, {}, &Waiting::position, &Waiting::position);
}

void Subgroup::lead(ScopeInstance& team) {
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

void Subgroup::sleep(Then then) {
  asleep_.push_back({position_ - (then == Then::same_step), active()});
  resume();
}

void Subgroup::wake(Mask lanes) {
  if (lanes == 0) return;
  if (state_ == State::ready) park_at(position_, active());
  for (Waiting& sleepers : asleep_) {
    if ((sleepers.lanes & lanes) != 0) park_at(sleepers.position, sleepers.lanes & lanes);
    sleepers.lanes &= ~lanes;
  }
  std::erase_if(asleep_, [](const Waiting& sleepers) { return sleepers.lanes == 0; });
  state_ = State::ready;
  resume();
}

void Subgroup::rejoin(Mask lanes) {
  for (Waiting& sleepers : asleep_) {
    if (sleepers.position != position_ - 1) continue;
    activate(active() | (sleepers.lanes & lanes));
    sleepers.lanes &= ~lanes;
  }
  std::erase_if(asleep_, [](const Waiting& sleepers) { return sleepers.lanes == 0; });
}

bool Subgroup::has_atomics_ahead() const {
  const auto ahead = [&](std::uint32_t position) {
    return position != stop && code_.atomics_ahead[position];
  };
  return in_callback_ || ahead(state_ == State::meeting ? position_ - 1 : position_) ||
         std::ranges::any_of(callers_, ahead, &Waiting::position) ||
         std::ranges::any_of(asleep_, ahead, &Waiting::position) ||
         std::ranges::any_of(parked_, ahead, &Waiting::position);
}

void Subgroup::record(std::vector<Word>& state) const {
  const auto add = [&](std::uint32_t position, Mask lanes) {
    state.insert(state.end(), {position, static_cast<Word>(lanes), static_cast<Word>(lanes >> 32)});
  };
  add(position_, active());
  for (const Waiting& caller : callers_) add(caller.position, caller.lanes);
  for (const Waiting& parked : parked_) add(parked.position, parked.lanes);
  for (const Waiting& sleepers : asleep_) add(sleepers.position, sleepers.lanes);
  registers.record(state);
}

}  // namespace coopref::simt
