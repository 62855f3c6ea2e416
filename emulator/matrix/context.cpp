#include "emulator/matrix/context.h"

namespace coopref {

std::string format_as(const Agent& agent) {
  std::string text = fmt::format("workgroup {}", agent.workgroup);
  if (agent.subgroup != Agent::all) text += fmt::format(", subgroup {}", agent.subgroup);
  if (agent.lane != Agent::all) text += fmt::format(", lane {}", agent.lane);
  return text;
}

Context::Context(const Profile& profile, const Launch& launch, Options options)
    : profile_(&profile), launch_(launch), options_(std::move(options)) {
  for (Epochs& epochs : epochs_) epochs.subgroups.resize(launch.subgroups);
}

void Context::barrier(Scope scope, Storage storage) {
  begin_collective();
  Epochs& epochs = epochs_[static_cast<int>(storage)];
  ++(scope == Scope::workgroup ? epochs.workgroup : epochs.subgroups.at(agent.subgroup));
}

Access Context::access(Storage storage) const {
  const Epochs& epochs = epochs_[static_cast<int>(storage)];
  return {agent,
          site,
          epochs.workgroup,
          agent.subgroup == Agent::all ? 0 : epochs.subgroups[agent.subgroup],
          private_access && storage == Storage::buffer,
          acquired};
}

std::string Context::describe(std::uint32_t at, const Agent& by) const {
  return describe_site ? fmt::format("{} ({})", describe_site(at), by) : format_as(by);
}

std::string Context::message(Rule rule, std::string_view detail) const {
  return fmt::format("{}: {}: {}", rule, describe(site, agent), detail);
}

void Context::report(Rule rule, std::string_view detail) const {
  if (!can_be_allowed(rule)) fail(rule, detail);
  if (!options_.checks || options_.allowed.contains(rule)) return;
  if (!tolerate || !tolerate(rule, detail)) fail(rule, detail);
}

void Context::fail(Rule rule, std::string_view detail) const {
  throw UndefinedBehavior(message(rule, detail));
}

void Context::enforce(const std::optional<Breach>& breach) const {
  if (breach) report(breach->rule, breach->detail);
}

void Context::begin_collective() const {
  if (in_callback_) {
    fail(Rule::tangled_callback, "a callback holds a collective operation or a barrier");
  }
}

void Context::rely_on(Evidence evidence, std::string_view subject) {
  if (would_note(evidence)) reliance_ = {false, evidence, std::string(subject)};
}

Reliance Context::reliance() const {
  if (reliance_.portable || unless_portable_.empty()) return reliance_;
  return {false, Evidence::assumed, std::string(unless_portable_)};
}

}  // namespace coopref
