#include "emulator/ptx/checks/pass.h"

namespace coopref::ptx {

using simt::Mask;

RaceChecker::Pass::Pass(RaceChecker& watch, const Event& event, const Memory& memory,
                        const KeepsValue& keeps_value)
    : watch_(watch),
      event_(event),
      memory_(memory),
      keeps_value_(keeps_value),
      ledger_(watch.ledgers_[fmt::underlying(memory.storage())]),
      role_(event.role),
      origin_(memory.location(0)),
      harmless_(2 * ++watch.passes_),
      entry_(ledger_.enter(event)) {
  ledger_.has_narrow_atomics |= event.narrow;
  for (const Role other : {Role::store, Role::load, Role::strong_store, Role::strong_load}) {
    const bool both_strong = is_strong(role_) && is_strong(other) && !ledger_.has_narrow_atomics;
    if ((writes(role_) || writes(other)) && !both_strong) rivals_[fmt::underlying(other)] = ~0U;
  }
}

template <class Visit>
void RaceChecker::Pass::for_cells(std::uint64_t offset, std::uint64_t size, Visit visit) {
  for (std::uint64_t at = origin_ + offset, end = at + size; at < end;) {
    AccessHistory::Page& page = ledger_.page(at / AccessHistory::Page::size);
    const std::uint32_t first = at % AccessHistory::Page::size;
    for (AccessHistory::Cell& cell : page.cells_of(
             first, std::min<std::uint64_t>(first + end - at, AccessHistory::Page::size))) {
      visit(cell, Span{at - origin_, 1U << page.shift});
      at += 1U << page.shift;
    }
  }
}

template <class Visit>
void RaceChecker::Pass::for_each_suspect(const AccessHistory::Cell& cell, Visit visit) {
  for (std::size_t role = 0; role < cell.size(); ++role) {
    for (AccessHistory::Set set = cell[role] & rivals_[role]; set != 0; set = ledger_.older(set)) {
      if (!is_harmless(ledger_.newest(set))) visit(ledger_.newest(set));
    }
  }
}

void RaceChecker::Pass::touch(std::uint64_t offset, std::uint64_t size, std::uint32_t lane) {
  const AccessHistory::Stamp stamp = AccessHistory::stamp(entry_, lane);
  for_cells(offset, size, [&](AccessHistory::Cell& cell, const Span& span) {
    for_each_suspect(cell, [&](AccessHistory::Stamp earlier) { judge(earlier, lane, span); });
    if (role_ == Role::store) {
      cell = {stamp};
    } else {
      AccessHistory::Set& set = cell[fmt::underlying(role_)];
      set = set == 0 ? stamp : joined(stamp, set);
    }
  });
}

bool RaceChecker::Pass::is_quiet(std::uint64_t offset, std::uint32_t size) {
  bool quiet = true;
  for_cells(offset, size, [&](const AccessHistory::Cell& cell, const Span&) {
    for_each_suspect(cell, [&](AccessHistory::Stamp) { quiet = false; });
  });
  return quiet;
}

AccessHistory::Set RaceChecker::Pass::join(AccessHistory::Stamp stamp, AccessHistory::Set set) {
  const std::uint32_t lane = AccessHistory::lane_of(stamp);
  for (; set != 0; set = ledger_.older(set)) {
    const AccessHistory::Stamp newest = ledger_.newest(set);
    const Event& earlier = ledger_.event(newest);
    const bool same_actor = earlier.source == event_.source &&
                            AccessHistory::lane_of(newest) == lane &&
                            (lane != Agent::all || earlier.lanes == event_.lanes);
    if (!same_actor && !is_harmless(newest)) break;
  }
  return ledger_.with(stamp, set);
}

template <class Predicate>
bool RaceChecker::Pass::for_all_viewers(Predicate holds) const {
  return std::ranges::all_of(watch_.viewers_, [&](const auto& viewer) {
    return holds(viewer.first, Viewpoint{watch_.causality, *viewer.second});
  });
}

bool RaceChecker::Pass::is_fenced(const Event& earlier, std::uint32_t its_lane) const {
  Knowledge::Claim claim =
      memory_.storage() == Storage::shared ? Knowledge::fenced_shared : Knowledge::fenced_global;
  if (event_.proxy == Proxy::tensor_map && writes(earlier.role)) {
    claim = Knowledge::fenced_map;
    const Viewpoint acquirer{watch_.causality,
                             watch_.causality.released_before(event_.map_acquired)};
    if (!acquirer.covers(claim, earlier, its_lane)) return false;
  } else if (event_.proxy != Proxy::async || earlier.proxy != Proxy::generic) {
    return true;
  }
  return for_all_viewers([&](std::uint32_t, const Viewpoint& witness) {
    return witness.covers(claim, earlier, its_lane);
  });
}

bool RaceChecker::Pass::cannot_race_with(const Event& earlier) const {
  const bool is_known = for_all_viewers([&](std::uint32_t warp, const Viewpoint& witness) {
    const bool is_own = (earlier.collective || event_.collective) &&
                        earlier.agent.subgroup == warp &&
                        earlier.source == watch_.causality.source(Actor::thread, warp);
    return is_own || witness.surely_follows(earlier);
  });
  // Stock kernels lack some fences on every tile, and that is told only once.
  return is_known &&
         (event_.proxy == Proxy::generic || watch_.has_told(missing_fence(earlier).first) ||
          is_fenced(earlier, Agent::all));
}

bool RaceChecker::Pass::is_ordered(const Event& earlier, std::uint32_t its_lane,
                                   std::uint32_t lane) const {
  const Actor actor = earlier.source.actor;
  const Mask its_lanes = its_lane == Agent::all ? earlier.lanes : simt::lane_bit(its_lane);
  const Mask lanes = lane == Agent::all ? event_.lanes : simt::lane_bit(lane);
  return for_all_viewers([&](std::uint32_t warp, const Viewpoint& witness) {
    const bool same_warp = actor < Actor::wgmma && earlier.agent.subgroup == warp &&
                           earlier.source == watch_.causality.source(actor, warp);
    if (same_warp && actor == Actor::thread && (earlier.collective || event_.collective)) {
      return true;
    }
    if (same_warp && lanes == its_lanes && std::has_single_bit(lanes) &&
        (actor == Actor::thread ||
         watch_.causality.waited(warp, simt::first_lane(lanes), actor) >= earlier.time)) {
      return true;
    }
    return witness.follows(earlier, its_lane);
  });
}

void RaceChecker::Pass::judge(AccessHistory::Stamp stamp, std::uint32_t lane, Span span) {
  const Event& earlier = ledger_.event(stamp);
  const std::uint32_t its_lane = AccessHistory::lane_of(stamp);
  if (is_strong(event_.role) && is_strong(earlier.role) &&
      (event_.source.block == earlier.source.block || !(event_.narrow || earlier.narrow))) {
    return;
  }
  const auto report = [&](Rule rule, std::string_view problem) {
    if (!watch_.is_news(rule)) return;
    const bool is_alone = lane == Agent::all && std::has_single_bit(event_.lanes);
    watch_.context_.agent = event_.agent;
    watch_.context_.agent.lane = is_alone ? simt::first_lane(event_.lanes) : lane;
    watch_.context_.report(rule, fmt::format("{} byte {} of {}, which {} {}{}",
                                             writes(event_.role) ? "writes" : "reads", span.offset,
                                             memory_.name(), watch_.describe(earlier, its_lane),
                                             writes(earlier.role) ? "wrote" : "read", problem));
  };
  if (!is_ordered(earlier, its_lane, lane)) {
    const bool plain_stores = event_.role == Role::store && earlier.role == Role::store;
    if (plain_stores && keeps_value_ && keeps_value_(lane, span.offset, span.size)) {
      return report(Rule::same_value_race, " with the same value, and nothing orders the two");
    }
    const auto [rule, problem] = race_with(earlier);
    return report(rule, problem);
  }
  if (is_fenced(earlier, its_lane)) return;
  const auto [rule, problem] = missing_fence(earlier);
  report(rule, problem);
  ledger_.verdicts()[AccessHistory::entry_of(stamp)] = 0;
}

std::pair<Rule, std::string_view> RaceChecker::Pass::race_with(const Event& earlier) const {
  // By Actor.
  constexpr auto remedies = name_list(
      ", and no barrier orders that before this asynchronous operation",
      "; that copy needs cp.async.wait_group in its own thread, and then a barrier for others",
      "; that copy needs cp.async.bulk.wait_group in its own thread, and then a barrier for "
      "others",
      "; that copy needs cp.async.bulk.wait_group without .read in its own thread, and then a "
      "barrier for others",
      "; that multiplication needs wgmma.wait_group, and then a barrier for other warpgroups",
      "; that copy needs a wait for the phase of its mbarrier");
  if (earlier.source.actor != Actor::thread || event_.source.actor != Actor::thread) {
    return {Rule::async_race, remedies.at(fmt::underlying(earlier.source.actor))};
  }
  return {earlier.source == event_.source ? Rule::data_race_in_subgroup : Rule::data_race,
          ", and nothing orders the two"};
}

std::pair<Rule, std::string_view> RaceChecker::Pass::missing_fence(const Event& earlier) const {
  if (event_.proxy == Proxy::tensor_map) {
    return {Rule::tensor_map_fence,
            "; a tensor map needs a release and then an acquire of fence.proxy.tensormap between"};
  }
  return {!writes(earlier.role)                 ? Rule::read_proxy
          : earlier.source.actor == Actor::copy ? Rule::cp_async_proxy
                                                : Rule::proxy_fence,
          "; they are ordered, but no fence.proxy.async lies between"};
}

}  // namespace coopref::ptx
