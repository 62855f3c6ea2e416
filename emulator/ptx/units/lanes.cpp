// The steps that need only each lane's own registers.
#include "emulator/ptx/units/cluster.h"

namespace coopref::ptx {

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

}  // namespace coopref::ptx
