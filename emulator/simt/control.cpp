// Branches and calls.
#include <algorithm>

#include "emulator/simt/execute.h"

namespace coopref::simt {

void execute(Subgroup& s, const Jump& step) { s.jump(step.target, s.active()); }

void execute(Subgroup& s, const Branch& step) {
  s.suspect({step.condition, 1}, step.join);
  const Mask taken = s.registers.truth(step.condition) & s.active();
  if (taken == 0 || taken == s.active()) return s.jump(taken != 0 ? step.yes : step.no, s.active());
  const bool yes_first = s.precedes(step.yes, step.no);
  const Mask first = yes_first ? taken : s.active() & ~taken;
  s.park(yes_first ? step.no : step.yes, s.active() & ~first);
  s.jump(yes_first ? step.yes : step.no, first);
}

void execute(Subgroup& s, const Switch& step) {
  s.suspect(step.selector, step.join);
  for (Mask rest = s.active(), same = 0; rest != 0; rest &= ~same) {
    same = s.registers.agreeing(step.selector.range(), rest);
    const Bits value = s.registers.bits(step.selector, first_lane(same));
    const auto found = std::ranges::lower_bound(step.cases, std::pair(value, Label{0}));
    const bool listed = found != step.cases.end() && found->first == value;
    s.park(listed ? found->second : step.otherwise, same);
  }
  s.resume();
}

void execute(Subgroup& s, const Call& step) { s.call(step.entry); }

void execute(Subgroup& s, const Return&) { s.resume(); }

void execute(Subgroup& s, const JoinPaths& step) {
  if (s.undefined_branches.lanes() != 0)
    s.undefined_branches.join_paths(s.registers, step, s.active());
}

void execute(Subgroup& s, const Violation& step) {
  s.act_as(first_lane(s.active()));
  s.context.report(step.breach.rule, step.breach.detail);
}

void execute(Subgroup& s, const Visit& step) {
  s.workgroup.visit(step);
  if (step.done) s.registers.fill({*step.done, 1}, {1}, s.registers.select(s.present()));
}

void execute(ScopeInstance&, const Converge&) {}

}  // namespace coopref::simt
