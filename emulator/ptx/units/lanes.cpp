// The steps that need only a warp's registers.
#include "emulator/ptx/units/cluster.h"
#include "emulator/simt/execute.h"

namespace coopref::ptx {
namespace {

Mask members_of_active(const Warp& w, Register members) {
  Mask all = 0;
  simt::for_lanes(w.active(), [&](std::uint32_t lane) { all |= w.registers.row(members)[lane]; });
  return all;
}

bool gather_members(Warp& w, Register members) { return w.gather(members_of_active(w, members)); }

/// Gives each lane the value that `combine(lane, members)` makes of its members' values.
template <class Combine>
void across_members(Warp& w, Register result, Register members, Scalar value, Combine combine) {
  if (!gather_members(w, members)) return;
  std::array<simt::LaneValue, warp_size> results;
  simt::for_lanes(w.active(), [&](std::uint32_t lane) {
    const Mask others = (w.registers.row(members)[lane] & w.active()) | simt::lane_bit(lane);
    const Mask undefined = w.registers.marked(value.range()) & others;
    results[lane] = {combine(lane, others)};
    if (undefined == 0) return;
    results[lane].undefined = ~Bits{0};
    results[lane].origin = w.registers.get(value, simt::first_lane(undefined)).origin;
  });
  simt::for_lanes(w.active(),
                  [&](auto lane) { w.registers.put({result, 32}, lane, results[lane]); });
}

}  // namespace

void execute(Warp& w, const step::Evaluate& step) {
  simt::for_lanes(w.active(), [&](std::uint32_t lane) {
    ScalarOperands values{};
    for (std::size_t i = 0; i < step.operands.size(); ++i) {
      values[i] = w.registers.bits(step.operands[i], lane);
    }
    w.registers.set_bits(step.result, lane, step.function(values) & step.result.mask());
  });
  w.registers.spread(step.result, step.operands, w.s.selection());
}

void execute(Warp& w, const step::ReadClock& step) {
  constexpr std::uint64_t ticks_between_reads = 1000;
  w.registers.fill({step.result, 64}, {w.cluster.clock += ticks_between_reads}, w.s.selection());
}

void execute(Warp& w, const step::RequireDefined& step) {
  if (const Mask lanes = w.registers.marked(step.value.range()) & w.active()) {
    w.defined(step.value, simt::first_lane(lanes), "what runs");
  }
}

void execute(Warp& w, const step::Gather& step) { gather_members(w, step.members); }

void execute(Warp& w, const step::Shuffle& step) {
  if ((members_of_active(w, step.members) & w.live & ~w.active()) == 0) {
    return simt::execute(w.s, simt::Shuffle{simt::Shuffle::Source::given, step.result,
                                            step.value.range(), step.source});
  }
  simt::for_lanes(w.active(), [&](std::uint32_t lane) { w.shuffles[lane] = step; });
  w.at_shuffle |= w.active();
  w.sleep(Warp::Wait::Kind::lanes);
  try_shuffle(w);
}

void try_shuffle(Warp& w) {
  Mask passing = 0;
  std::array<simt::LaneValue, warp_size> results;
  simt::for_lanes(w.at_shuffle, [&](std::uint32_t lane) {
    const step::Shuffle& own = w.shuffles[lane];
    if ((w.registers.row(own.members)[lane] & w.live & ~w.at_shuffle) != 0) return;
    passing |= simt::lane_bit(lane);
    const simt::LaneValue source = w.registers.get(own.source, lane);
    const auto other = static_cast<std::uint32_t>(source.bits);
    simt::LaneValue& result = results[lane];
    result = simt::has_lane(w.at_shuffle, other) ? w.registers.get(w.shuffles[other].value, other)
                                                 : w.s.undefined();
    if (source.undefined != 0) result = simt::LaneValue::unknown(source.origin, result.bits);
  });
  simt::for_lanes(passing, [&](std::uint32_t lane) {
    w.registers.put({w.shuffles[lane].result, 32}, lane, results[lane]);
  });
  w.at_shuffle &= ~passing;
  w.s.wake(passing);
}

void execute(Warp& w, const step::Match& step) {
  across_members(w, step.result, step.members, step.value, [&](std::uint32_t lane, Mask others) {
    Mask equal = 0;
    simt::for_lanes(others, [&](std::uint32_t other) {
      equal |= Mask{w.registers.bits(step.value, other) == w.registers.bits(step.value, lane)}
               << other;
    });
    return equal;
  });
}

void execute(Warp& w, const step::Reduce& step) {
  Mask last_members = 0;
  Bits sum = 0;
  across_members(w, step.result, step.members, {step.value, 32}, [&](std::uint32_t, Mask others) {
    if (std::exchange(last_members, others) == others) return sum;
    const Word* values = w.registers.row(step.value);
    sum = values[simt::first_lane(others)];
    simt::for_lanes(others & (others - 1),
                    [&](std::uint32_t other) { sum = step.combine.bits({sum, values[other]}); });
    return sum;
  });
}

}  // namespace coopref::ptx
