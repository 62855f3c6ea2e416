#include "emulator/matrix/context.h"

namespace coopref {

Context::Context(const Profile& profile, const Launch& launch, Options options)
    : profile_(&profile), launch_(launch), options_(std::move(options)) {}

RaceDetector race_detector_for(const Launch& launch) {
  return {{launch.workgroup_size(), launch.subgroup_size}, {}, launch.workgroups};
}

void Context::barrier(Scope scope, Storage storage) {
  begin_collective();
  if (!races) return;
  Semantics semantics{Reach::workgroup, storage_bit(storage), true, true};
  if (scope == Scope::workgroup) return races->control_barrier(semantics);
  semantics.scope = Reach::subgroup;
  races->control_barrier(agent.subgroup, lanes_below(launch_.subgroup_size), semantics);
}

std::string Context::describe(std::uint32_t at, const Agent& by) const {
  const std::string who = describe_agent ? describe_agent(by) : format_as(by);
  return describe_site ? fmt::format("{} ({})", describe_site(at), who) : who;
}

std::string Context::message(Rule rule, std::string_view detail) const {
  return fmt::format("{}: {}: {}", rule, describe(site, agent), detail);
}

void Context::report(Rule rule, std::string_view detail) const {
  if (!can_be_allowed(rule)) fail(rule, detail);
  if (!options_.checks || options_.allowed.contains(rule)) return;
  if (!tolerate || !tolerate(rule, detail)) fail(rule, detail);
}

void Context::report(const Memory& memory, const Race& race) {
  using enum Race::Cause;
  agent = race.agent;
  if (race.cause == overlap) {
    return report(Rule::overlapping_store,
                  fmt::format("two elements go to byte {} of {}", race.offset, memory.name()));
  }
  const std::string what = fmt::format(
      "{} byte {} of {}, which {} {}", race.writes ? "writes" : "reads", race.offset, memory.name(),
      race.rival.workgroup == Agent::all ? format_as(race.rival)
                                         : describe(race.rival_site, race.rival),
      race.rival_wrote ? "wrote" : "read");
  const Rule rule =
      race.distance <= Reach::subgroup ? Rule::data_race_in_subgroup : Rule::data_race;
  if (race.cause == private_access) {
    report(Rule::private_access,
           what + (memory.storage() == Storage::buffer
                       ? "; a barrier orders them only if the buffer is coherent"
                       : "; a barrier orders them only if both have NonPrivatePointer"));
  } else if (race.cause == not_visible) {
    report(rule, fmt::format("{}; they are synchronized, but the write is not made available{} in "
                             "the {}",
                             what, race.writes ? "" : " and visible", race.distance));
  } else if (race.cause == unordered) {
    report(rule, what + ", and nothing orders the two");
  } else if (!options_.allowed.contains(rule) && !(allowed_here && allowed_here(rule))) {
    report(Rule::same_value_race, what + " with the same value, and nothing orders the two");
  }
}

void Context::fail(Rule rule, std::string_view detail) const {
  throw BrokenRule(rule, message(rule, detail));
}

void Context::enforce(const std::optional<Breach>& breach) const {
  if (breach) report(breach->rule, breach->detail);
}

void Context::begin_collective() const {
  if (in_callback_) {
    fail(Rule::tangled_callback, "a callback holds a collective operation or a barrier");
  }
}

void Context::depend_on(Evidence evidence, std::string_view subject) {
  if (would_note(evidence)) portability_ = {false, evidence, std::string(subject)};
}

Portability Context::portability() const {
  if (portability_.portable || unless_portable_.empty()) return portability_;
  return {false, Evidence::assumed, std::string(unless_portable_)};
}

}  // namespace coopref
