// The steps by which the lanes of a warp wait for each other, and see each other's registers.
#include "emulator/ptx/units/cluster.h"
#include "emulator/simt/execute.h"

namespace coopref::ptx {
namespace {

using step::Exchange;

Mask members_of_active(const Warp& w, Register members) {
  Mask all = 0;
  simt::for_lanes(w.active(), [&](std::uint32_t lane) { all |= w.registers.row(members)[lane]; });
  return all;
}

/// Lanes that have come to exchanges of one kind, with the values that they bring.
class Meeting {
 public:
  Meeting(Warp& w, Mask lanes) : w_(w), lanes_(lanes) {
    simt::for_lanes(lanes, [&](std::uint32_t lane) {
      values_[lane] = w.registers.get(w.exchanges[lane]->value, lane);
      if (values_[lane].undefined != 0) undefined_ |= simt::lane_bit(lane);
      if (values_[lane].bits != 0) true_ |= simt::lane_bit(lane);
    });
  }

  /// Gives their results to the lanes whose members are all here, and says which those are.
  Mask hand_out() {
    Mask served = 0;
    simt::for_lanes(lanes_, [&](std::uint32_t lane) {
      const Exchange& own = *w_.exchanges[lane];
      const Mask members = (w_.registers.row(own.members)[lane] & w_.live) | simt::lane_bit(lane);
      if ((members & ~lanes_) != 0) return;
      served |= simt::lane_bit(lane);
      const auto of_kind = [&](const auto& kind) { return result(kind, lane, members); };
      w_.registers.put({own.result, 32}, lane, std::visit(of_kind, own.kind));
    });
    return served;
  }

 private:
  simt::LaneValue result(const Exchange::Shuffle& kind, std::uint32_t lane, Mask) const {
    const simt::LaneValue source = w_.registers.get(kind.source, lane);
    const auto other = static_cast<std::uint32_t>(source.bits);
    const simt::LaneValue value = simt::has_lane(lanes_, other) ? values_[other] : w_.s.undefined();
    return source.undefined != 0 ? simt::LaneValue::unknown(source.origin, value.bits) : value;
  }

  simt::LaneValue result(Exchange::Ballot, std::uint32_t, Mask members) const {
    simt::LaneValue ballot = made_of(members, true_ & members);
    ballot.undefined &= undefined_ & members;
    return ballot;
  }

  simt::LaneValue result(Exchange::Match, std::uint32_t lane, Mask members) const {
    Mask equal = 0;
    simt::for_lanes(members, [&](std::uint32_t other) {
      equal |= Mask{values_[other].bits == values_[lane].bits} << other;
    });
    return made_of(members, equal);
  }

  simt::LaneValue result(const Exchange::Reduce& kind, std::uint32_t, Mask members) {
    if (std::exchange(last_reduced_, members) != members) {
      sum_ = values_[simt::first_lane(members)].bits;
      simt::for_lanes(members & (members - 1), [&](std::uint32_t other) {
        sum_ = kind.combine.bits({sum_, values_[other].bits});
      });
    }
    return made_of(members, sum_);
  }

  simt::LaneValue made_of(Mask members, Bits bits) const {
    if ((undefined_ & members) == 0) return {bits};
    return simt::LaneValue::unknown(values_[simt::first_lane(undefined_ & members)].origin, bits);
  }

  Warp& w_;
  Mask lanes_, undefined_ = 0, true_ = 0, last_reduced_ = 0;
  std::array<simt::LaneValue, warp_size> values_;
  Bits sum_ = 0;
};

}  // namespace

void execute(Warp& w, const step::Gather& step) { w.gather(members_of_active(w, step.members)); }

void execute(Warp& w, const Exchange& step) {
  const bool all_are_here = (members_of_active(w, step.members) & w.live & ~w.active()) == 0;
  if (const auto* shuffle = std::get_if<Exchange::Shuffle>(&step.kind); shuffle && all_are_here) {
    return simt::execute(w.s, simt::Shuffle{simt::Shuffle::Source::given, step.result,
                                            step.value.range(), shuffle->source});
  }
  simt::for_lanes(w.active(), [&](std::uint32_t lane) { w.exchanges[lane] = &step; });
  if (all_are_here) {
    Meeting(w, w.active()).hand_out();
    return;
  }
  w.at_exchange |= w.active();
  w.sleep(Warp::Wait::Kind::lanes);
  try_exchange(w);
}

void try_exchange(Warp& w) {
  std::array<Mask, std::variant_size_v<Exchange::Kind>> by_kind{};
  simt::for_lanes(w.at_exchange, [&](std::uint32_t lane) {
    by_kind[w.exchanges[lane]->kind.index()] |= simt::lane_bit(lane);
  });
  Mask served = 0;
  for (const Mask lanes : by_kind) {
    if (lanes != 0) served |= Meeting(w, lanes).hand_out();
  }
  w.at_exchange &= ~served;
  w.s.wake(served);
}

}  // namespace coopref::ptx
