#include "emulator/ptx/checks/causality.h"

namespace coopref::ptx {
namespace {

using races::Clock;
using simt::Mask;

/// A Clock knows workgroups of lanes. Each actor of each block is one to it.
Agent in_clock(const Source& source, std::uint32_t lane = Agent::all) {
  return {source.block * 8 + fmt::underlying(source.actor), source.unit, lane};
}

/// The shape of actors that have one time each.
constexpr WorkgroupShape counters{~0U, 1};

std::size_t queue_of(Actor actor) { return fmt::underlying(std::min(actor, Actor::bulk_read)); }

}  // namespace

Causality::Causality(std::uint32_t threads_in_block, std::uint32_t blocks)
    : shape_{threads_in_block, 32}, warps_(blocks * shape_.subgroups()) {}

void Causality::begin(std::uint32_t cluster) {
  first_block_ = cluster * (warps_.size() / warps_in_block());
  now_ = 1;
  maps_.clear();
  map_releases_ = {{0, {}}};
  for (std::uint32_t warp = 0; warp < warps_.size(); ++warp) {
    const auto lanes = static_cast<Mask>(shape_.lanes_of(warp % warps_in_block()));
    warps_[warp].known.reset(lanes);
    warps_[warp].fences.reset(lanes);
    warps_[warp].groups.reset(lanes);
  }
}

Clock Causality::clock(const Source& source, Mask lanes, Time time) const {
  return {shape_, in_clock(source), lanes, time};
}

Clock Causality::clock(const Source& source, Time time) const {
  return {counters, in_clock(source), 1, time};
}

Time Causality::time_of(const Clock& clock, const Source& source, std::uint32_t lane) const {
  return clock.time_of(shape_, in_clock(source, source.actor < Actor::wgmma ? lane : Agent::all));
}

Clock Causality::own(const Threads& who, const Clock& known) {
  Clock all = clock(source(Actor::thread, who.warp), who.lanes, tick());
  warps_[who.warp].groups.each(who.lanes, [&](const Groups& groups, Mask lanes) {
    for (const Actor actor : {Actor::copy, Actor::bulk_read, Actor::bulk_write}) {
      const Source copies = source(actor, who.warp);
      const Time time = groups.waited[fmt::underlying(actor)];
      if (time != 0 && time > time_of(known, copies)) all |= clock(copies, lanes, time);
    }
  });
  return all;
}

Knowledge Causality::release(const Threads& who) {
  Knowledge offer;
  known(who.warp).each(who.lanes, [&](const Knowledge& part, Mask) { offer |= part; });
  offer[Knowledge::ordered] |= own(who, offer[Knowledge::ordered]);
  return offer;
}

Knowledge Causality::relaxed(const Threads& who, bool wide) const {
  Knowledge offer;
  warps_[who.warp].fences.each(who.lanes,
                               [&](const Fences& fences, Mask) { offer |= fences.released[wide]; });
  return offer;
}

Knowledge Causality::progress(const Threads& who) { return release(who).progress(); }

void Causality::acquire(const Threads& who, const Knowledge& offered) {
  warps_[who.warp].known.update(who.lanes, [&](Knowledge& part, Mask) { part |= offered; });
}

void Causality::replace(const Threads& who, const Knowledge& offered) {
  warps_[who.warp].known.update(who.lanes, [&](Knowledge& part, Mask) { part = offered; });
}

void Causality::observe(const Threads& who, const Knowledge& offered, bool wide) {
  warps_[who.warp].fences.update(who.lanes,
                                 [&](Fences& fences, Mask) { fences.observed[wide] |= offered; });
  warps_[who.warp].known.update(who.lanes, [&](Knowledge& part, Mask) {
    part[Knowledge::reached] |= offered[Knowledge::reached];
  });
}

void Causality::fence(const Threads& who, const Order& order) {
  ByLanes<Fences>& all = warps_[who.warp].fences;
  all.update(order.acquires ? who.lanes : 0, [&](Fences& fences, Mask lanes) {
    acquire({who.warp, lanes}, std::exchange(fences.observed[0], {}));
    if (order.wide) acquire({who.warp, lanes}, std::exchange(fences.observed[1], {}));
  });
  if (!order.releases) return;
  const Knowledge offer = release(who);
  all.update(who.lanes, [&](Fences& fences, Mask) {
    fences.released[0] = fences.released[order.wide] = offer;
  });
}

void Causality::proxy_fence(const Threads& who, Knowledge::Claim claim) {
  warps_[who.warp].known.update(who.lanes, [&](Knowledge& part, Mask lanes) {
    part[claim] |= part[Knowledge::ordered];
    part[claim] |= own({who.warp, lanes}, part[claim]);
  });
}

void Causality::acquire_map(const Threads& who, Bits address) {
  MapState& map =
      maps_.try_emplace(address, MapState{static_cast<std::uint32_t>(maps_.size())}).first->second;
  // A clock keeps only the latest acquire, so that one stands for the earlier ones too.
  Knowledge released = released_before(map.acquired);
  known(who.warp).each(who.lanes, [&](const Knowledge& part, Mask) {
    released[Knowledge::fenced_map] |= part[Knowledge::fenced_map];
  });
  if (released != released_before(map.acquired)) {
    map.acquired = tick();
    map_releases_[map.acquired] = released;
  }
  if (map.acquired == 0) return;
  Source fences = source(Actor::tensor_map, who.warp);
  fences.unit = map.unit;
  Knowledge acquired;
  acquired[Knowledge::reached] = clock(fences, map.acquired);
  acquire(who, acquired);
}

Time Causality::map_acquired(std::uint32_t warp, std::uint32_t lane, Bits address) const {
  const auto found = maps_.find(address);
  if (found == maps_.end()) return 0;
  return time_of(known(warp).of(lane)[Knowledge::reached],
                 {Actor::tensor_map, source(Actor::thread, warp).block, found->second.unit});
}

void Causality::commit_group(const Threads& who, Actor actor) {
  constexpr std::size_t most_pending = 256;  // a wait that leaves more completes nothing here
  const Time time = tick();
  warps_[who.warp].groups.update(who.lanes, [&](Groups& groups, Mask) {
    std::vector<Time>& committed = groups.committed[queue_of(actor)];
    if (committed.size() > most_pending) committed.erase(committed.begin());
    committed.push_back(time);
  });
}

void Causality::wait_for_groups(const Threads& who, Actor actor, std::uint32_t pending) {
  warps_[who.warp].groups.update(who.lanes, [&](Groups& groups, Mask) {
    std::vector<Time>& committed = groups.committed[queue_of(actor)];
    if (committed.size() <= pending) return;
    const auto end = committed.end() - pending;
    for (const std::size_t waits_for : {queue_of(actor), std::size_t{fmt::underlying(actor)}}) {
      groups.waited[waits_for] = std::max(groups.waited[waits_for], end[-1]);
    }
    if (actor != Actor::bulk_read) committed.erase(committed.begin(), end);
  });
}

Time Causality::waited(std::uint32_t warp, std::uint32_t lane, Actor actor) const {
  return warps_[warp].groups.of(lane).waited[fmt::underlying(actor)];
}

}  // namespace coopref::ptx
