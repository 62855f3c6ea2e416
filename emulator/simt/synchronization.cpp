// Atomics and barriers.
#include "emulator/simt/execute.h"
#include "emulator/simt/lane_access.h"

namespace coopref::simt {
namespace {

/// What an atomic stores, given the old value. It may store nothing.
std::optional<LaneValue> new_value(const Subgroup& s, const Atomic& step, std::uint32_t lane,
                                   const LaneValue& old) {
  using enum Atomic::Kind;
  if (step.kind == load) return std::nullopt;
  const std::uint32_t width = step.update.to.width;
  const LaneValue operand = s.registers.get({step.operand, width}, lane);
  if (step.kind == store || step.kind == exchange) return operand;
  if (step.kind == compare_exchange) {
    const LaneValue comparator = s.registers.get({step.comparator, width}, lane);
    if (comparator.bits != old.bits) return std::nullopt;
    const LaneValue& suspect = old.undefined != 0 ? old : comparator;
    return suspect.undefined == 0 ? operand : LaneValue::unknown(suspect.origin, operand.bits);
  }
  const ScalarOperands values = {old.bits, operand.bits};
  return LaneValue{step.update.bits(values),
                   step.update.spread(values, {old.undefined, operand.undefined}),
                   old.undefined != 0 ? old.origin : operand.origin};
}

/// Gives the old value, and tells whether memory has changed.
std::pair<LaneValue, bool> apply_atomic(Subgroup& s, const Atomic& step, std::uint32_t lane) {
  const LaneAccess access(s, step.at, lane, step.kind != Atomic::Kind::load);
  Memory& memory = access.memory();
  const std::uint32_t size = step.update.to.width / 8;
  const auto offset = access.find(0, size);
  if (!offset) return {};
  const LaneValue old = read_datum(s, memory, *offset, size);
  const std::optional<LaneValue> next = new_value(s, step, lane, old);
  if (s.context.races && memory.watched()) {
    using enum RaceDetector::Atomic;
    const bool failed = !next && step.kind == Atomic::Kind::compare_exchange;
    const auto kind = !next ? load : step.kind == Atomic::Kind::store ? store : update;
    s.context.report(memory,
                     s.context.races->atomic(memory, s.context.agent, s.context.site, *offset, size,
                                             kind, failed ? step.if_unequal : step.semantics));
  }
  if (next) write_datum(s, memory, *offset, size, s.undefined_branches.stored(lane, *next));
  return {old, next && next->bits != old.bits};
}

}  // namespace

void execute(Subgroup& s, const Atomic& step) {
  s.require_defined_pointer(step.at.pointer);
  std::unique_lock<std::mutex> lock;
  if (step.at.storage == Storage::buffer) lock = s.workgroup.begin_atomic();
  bool polls = false;
  for_lanes(s.active(), [&](std::uint32_t lane) {
    const auto [old, changed] = apply_atomic(s, step, lane);
    if (step.result) s.registers.put({*step.result, step.update.to.width}, lane, old);
    if (changed) s.workgroup.note_change();
    polls = polls || (!changed && step.result);
  });
  if (polls) s.note_poll();
}

void execute(Subgroup& s, const Fence& step) {
  if (s.context.races) s.context.races->memory_barrier(s.index(), s.active(), step.semantics);
}

void execute(Subgroup& s, const SubgroupBarrier& step) {
  s.act_as(first_lane(s.active()));
  s.context.begin_collective();
  if (s.context.races) s.context.races->control_barrier(s.index(), s.active(), step.semantics);
}

void execute(ScopeInstance& team, const WorkgroupBarrier& step) {
  if (team.context.races) team.context.races->control_barrier(step.semantics);
}

}  // namespace coopref::simt
