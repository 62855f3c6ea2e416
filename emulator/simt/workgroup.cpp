#include "emulator/simt/workgroup.h"

#include <algorithm>

#include "emulator/simt/scope_instance.h"

namespace coopref::simt {
namespace {

using State = Subgroup::State;

std::uint32_t coordinate(std::uint32_t index, const std::array<std::uint32_t, 3>& extents,
                         std::uint32_t axis) {
  for (std::uint32_t i = 0; i < axis; ++i) index /= extents[i];
  return index % extents[axis];
}

}  // namespace

Workgroup::Workgroup(const Code& code, const Request& request, Context& context, Schedule& schedule,
                     std::uint32_t thread, Findings& findings)
    : code_(code),
      request_(request),
      context_(context),
      schedule_(schedule),
      thread_(thread),
      findings_(findings),
      memories_(request.memories),
      visited_(code.program.caveats.size()) {
  const Program& program = code.program;
  memories_.resize(std::max(memories_.size(), program.regions.size()));
  for (std::size_t i = 0; i < program.regions.size(); ++i) {
    const Region& region = program.regions[i];
    if (!region.shared_size) continue;
    memories_[i] = &shared_.emplace_back(region.name, Storage::shared, *region.shared_size,
                                         region.zeroed || !program.checks);
  }
  subgroups_.reserve(program.launch.subgroups);
  for (std::uint32_t i = 0; i < program.launch.subgroups; ++i) {
    Subgroup& subgroup = subgroups_.emplace_back(code, context, *this, i);
    for (const Input& input : program.inputs) fill_input(subgroup, input);
    if (!program.checks) open_windows(subgroup);
  }
  if (request.extension) units_ = request.extension->make_units(*this, subgroups_);
}

void Workgroup::fill_input(Subgroup& subgroup, const Input& input) const {
  using enum Input::Kind;
  const std::uint32_t lanes = subgroup.registers.lanes(), first = subgroup.index() * lanes;
  const auto each = [&](auto value) {
    Word* row = subgroup.registers.row(input.to);
    for (std::uint32_t lane = 0; lane < lanes; ++lane) row[lane] = value(lane);
  };
  const auto all = [&](Word value) { std::fill_n(subgroup.registers.row(input.to), lanes, value); };
  switch (input.kind) {
    case workgroups:
      return all(request_.groups[input.axis]);
    case workgroup_id:
      return all(coordinate(index_, request_.groups, input.axis));
    case local_id:
      return each(
          [&](Word i) { return coordinate(first + i, code_.program.local_size, input.axis); });
    case local_index:
      return each([&](Word i) { return first + i; });
    case subgroup_index:
      return all(subgroup.index());
    case lane_index:
      return each(std::identity());
  }
}

void Workgroup::open_windows(Subgroup& subgroup) const {
  for (std::size_t i = 0; i < code_.program.regions.size(); ++i) {
    Window window{.high = static_cast<Word>(Address::of(i) >> 32)};
    if (const Memory* memory = memories_[i]) {
      window.bytes = memory->data();
      window.size = static_cast<Word>(std::min<std::uint64_t>(memory->size(), ~Word{0}));
    }
    std::memcpy(subgroup.registers.row(code_.window(i)), &window, sizeof window);
  }
}

void Workgroup::begin(std::uint32_t index) {
  index_ = index;
  context_.agent = {index};
  if (context_.races) context_.races->begin_workgroup(index);
  steps_ = until_tick_ = 0;
  has_turn_ = passed_turn_ = false;
  polled_rounds_ = 0;
  for (Memory& memory : shared_) memory.reset();
  for (Subgroup& subgroup : subgroups_) {
    for (const Input& input : code_.program.inputs) {
      if (input.kind == Input::Kind::workgroup_id) fill_input(subgroup, input);
    }
    subgroup.restart();
  }
}

void Workgroup::run(std::uint32_t index) {
  begin(index);
  if (units_) return run_with_units();
  while (true) {
    bool polled = false, finished = true;
    for (Subgroup& subgroup : subgroups_) {
      if (subgroup.state() == State::ready || subgroup.state() == State::polling) subgroup.run();
      polled = polled || subgroup.state() == State::polling;
      finished = finished && subgroup.state() == State::finished;
    }
    if (finished) return;
    polled ? watch_for_deadlock() : meet();
  }
}

void Workgroup::run_with_units() {
  units_->begin(index_);
  const auto count = [&](State state) {
    return static_cast<std::size_t>(std::ranges::count(subgroups_, state, &Subgroup::state));
  };
  while (count(State::finished) != subgroups_.size()) {
    if (count(State::ready) == 0) units_->report_deadlock();
    const std::uint64_t changes = changes_;
    for (Subgroup& subgroup : subgroups_) {
      if (subgroup.state() == State::ready) subgroup.run();
    }
    if (changes != changes_) polled_rounds_ = 0;
    if (units_->end_round()) watch_for_deadlock();
  }
  units_->end();
}

void Workgroup::meet() {
  Subgroup& first = *std::ranges::find(subgroups_, State::meeting, &Subgroup::state);
  for (const Subgroup& other : subgroups_) {
    if (other.meets_with(first)) continue;
    context_.agent = {index_, first.index()};
    context_.site = first.site();
    const std::string instead =
        other.state() == State::finished ? "has ended"
        : other.site() == first.site()
            ? "came here through another call, or in another round of a loop"
            : "waits at " + context_.describe_site(other.site());
    context_.fail(Rule::divergent,
                  fmt::format("the whole workgroup must execute this, but subgroup {} {}",
                              other.index(), instead));
  }
  context_.agent = {index_};
  ScopeInstance team(subgroups_);
  first.lead(team);
}

/// A workgroup that returns to an earlier state, while no memory has changed, will never leave it.
/// Brent's method finds such a cycle: a state is kept at each power of two.
void Workgroup::watch_for_deadlock() {
  constexpr std::uint64_t rounds_between_looks = 8;
  if (++polled_rounds_ % rounds_between_looks != 0) return;
  std::vector<Word> state = {static_cast<Word>(changes_), static_cast<Word>(changes_ >> 32)};
  const bool keeps = std::has_single_bit(polled_rounds_);
  const bool may_recur = polled_rounds_ > rounds_between_looks &&
                         std::ranges::equal(state, std::span(recorded_).first(2));
  if (!keeps && !may_recur) return;
  for (const Subgroup& subgroup : subgroups_) subgroup.record(state);
  if (may_recur && state == recorded_) report_deadlock();
  if (keeps) recorded_ = std::move(state);
}

void Workgroup::report_deadlock() {
  if (units_) units_->report_deadlock();
  std::vector<std::string> waits;
  for (const Subgroup& subgroup : subgroups_) {
    if (subgroup.state() == State::finished) continue;
    waits.push_back(fmt::format("subgroup {} {} at {}", subgroup.index(),
                                subgroup.state() == State::polling ? "polls" : "waits",
                                context_.describe_site(subgroup.site())));
  }
  const Subgroup& first = *std::ranges::find(subgroups_, State::polling, &Subgroup::state);
  context_.agent = {index_, first.index(), first_lane(first.active())};
  context_.site = first.site();
  context_.fail(Rule::deadlock, fmt::format("nothing that runs can change what it reads: {}",
                                            fmt::join(waits, "; ")));
}

void Workgroup::tick() {
  constexpr std::uint64_t between_ticks = 2048;
  steps_ -= until_tick_;
  if (steps_ > request_.max_steps) {
    context_.agent.lane = Agent::all;
    context_.fail(Rule::step_limit,
                  fmt::format("still running after {} steps; if it does end, raise --max-steps",
                              request_.max_steps));
  }
  until_tick_ = static_cast<std::int64_t>(std::min(between_ticks, request_.max_steps - steps_));
  steps_ += until_tick_;
  if (schedule_.threads() == 1) return;
  schedule_.poll();
  if (code_.atomics == Code::Atomics::ordered && !passed_turn_ &&
      std::ranges::none_of(subgroups_, &Subgroup::has_atomics_ahead)) {
    passed_turn_ = true;
    schedule_.pass_turn(thread_, index_);
  }
}

std::unique_lock<std::mutex> Workgroup::begin_atomic() {
  if (schedule_.threads() == 1) return {};
  if (code_.atomics == Code::Atomics::commuting) return schedule_.lock_atomics();
  if (!std::exchange(has_turn_, true)) schedule_.await_turn(index_);
  return {};
}

AddressSpace::Place Workgroup::locate_unnumbered(Bits address, bool writes) const {
  const std::vector<Region>& regions = code_.program.regions;
  const std::size_t number = Address::memory(address);
  if (number < regions.size() && !memories_[number]) {
    throw InvalidInput(fmt::format("{} uses {}, but no data was given for it",
                                   context_.describe_site(context_.site), regions[number].name));
  }
  if (request_.addresses && !Address::is_numbered(address)) {
    const AddressSpace::Place place = request_.addresses->find(address);
    if (place.memory && (!writes || place.memory->writable())) return place;
  }
  context_.fail(Rule::out_of_bounds, fmt::format("the address {:#x} lies in no buffer", address));
}

std::string Workgroup::describe(Bits value) const {
  const std::size_t number = Address::memory(value);
  if (number >= memories_.size() || !memories_[number]) return fmt::format("{:#x}", value);
  return fmt::format("byte {} of {}", static_cast<std::int64_t>(Address::offset(value)),
                     memories_[number]->name());
}

void Workgroup::note_caveats(const Visit& step) {
  visited_[step.first] = 1;
  const auto noted = std::span(code_.program.caveats).subspan(step.first, step.count);
  findings_.caveats.insert(noted.begin(), noted.end());
}

void Workgroup::note_non_finite(std::string_view detail) {
  if (findings_.first_non_finite) return;
  findings_.first_non_finite =
      fmt::format("{}: {}", context_.describe(context_.site, context_.agent), detail);
}

}  // namespace coopref::simt
