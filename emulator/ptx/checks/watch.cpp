#include "emulator/ptx/checks/watch.h"

namespace coopref::ptx {

using simt::Mask;

/// Holds one event against the earlier ones on its bytes, from the viewpoint of `viewers_`.
class Watch::Pass {
 public:
  /// Whether a lane stores what these bytes hold, after the store of another lane or of an event.
  using KeepsValue = races::RaceList::KeepsValue;

  Pass(Watch& watch, const Event& event, const Memory& memory, const KeepsValue& keeps_value)
      : watch_(watch),
        event_(event),
        memory_(memory),
        keeps_value_(keeps_value),
        ledger_(watch.ledgers_[fmt::underlying(memory.storage())]),
        number_(++watch.passes_),
        entry_(ledger_.enter(event)) {
    ledger_.has_narrow_atomics |= event.narrow;
    for (const Role other : {Role::store, Role::load, Role::strong_store, Role::strong_load}) {
      const bool both_strong =
          is_strong(event.role) && is_strong(other) && !ledger_.has_narrow_atomics;
      if ((writes(event.role) || writes(other)) && !both_strong) {
        rivals_ |= 1U << fmt::underlying(other);
      }
    }
  }

  void touch(std::uint64_t offset, std::uint64_t size, std::uint32_t lane) {
    using races::ShadowPage;
    const Ledger::Stamp stamp = Ledger::stamp(entry_, lane);
    const std::uint32_t own_role = fmt::underlying(event_.role);
    const std::uint64_t origin = memory_.location(0);
    ShadowPage::split(origin + offset, size, [&](std::uint64_t number, auto from, auto to) {
      ShadowPage& page = ledger_.page(number);
      page.for_runs(from, to, [&](auto first, auto end, const ShadowPage::Cells& cells) {
        for (std::uint32_t rest = rivals_; rest != 0; rest &= rest - 1) {
          const std::uint32_t role = std::countr_zero(rest);
          if (cells[role] == 0) continue;
          for (Ledger::Set set = cells[role]; set != 0; set = ledger_.older(set)) {
            if (is_settled(ledger_.newest(set))) continue;
            judge(ledger_.newest(set), lane, number * ShadowPage::size + first - origin,
                  end - first);
          }
          if (event_.role == Role::store && role != own_role) page.fill(role, first, end, 0);
        }
        Ledger::Set others = event_.role == Role::store ? 0 : cells[own_role];
        while (others != 0 && replaces(ledger_.newest(others), lane)) {
          others = ledger_.older(others);
        }
        page.fill(own_role, first, end, ledger_.with(stamp, others));
      });
    });
  }

  /// Whether no lane has to be judged by itself on these bytes.
  bool is_quiet(std::uint64_t offset, std::uint32_t size) {
    using races::ShadowPage;
    bool quiet = true;
    ShadowPage::split(
        memory_.location(offset), size, [&](std::uint64_t number, auto from, auto to) {
          ledger_.page(number).for_runs(from, to, [&](auto, auto, const ShadowPage::Cells& cells) {
            for (std::uint32_t rest = rivals_; rest != 0; rest &= rest - 1) {
              for (Ledger::Set set = cells[std::countr_zero(rest)]; set != 0;
                   set = ledger_.older(set)) {
                quiet = quiet && is_settled(ledger_.newest(set));
              }
            }
          });
        });
    return quiet;
  }

 private:
  template <class Predicate>
  bool for_all_viewers(Predicate holds) const {
    return std::ranges::all_of(watch_.viewers_, [&](const auto& viewer) {
      return holds(viewer.first, Witness{watch_.causality, *viewer.second});
    });
  }

  /// The proxy fence that must lie between, if any.
  std::optional<Knowledge::Claim> fence_after(const Event& earlier) const {
    if (event_.proxy == Proxy::tensor_map) {
      return writes(earlier.role) ? std::optional(Knowledge::map_acquired) : std::nullopt;
    }
    if (event_.proxy != Proxy::async || earlier.proxy != Proxy::generic) return std::nullopt;
    return memory_.storage() == Storage::shared ? Knowledge::fenced_shared
                                                : Knowledge::fenced_global;
  }

  /// Most events are ordered with a pass in all their lanes, so that is asked first, and once.
  bool is_settled(Ledger::Stamp stamp) {
    Ledger::Entry& entry = ledger_.entry(stamp);
    if (entry.judged_in != number_) [[unlikely]] {
      entry.judged_in = number_;
      entry.settled = settles(entry.event);
    }
    return entry.settled;
  }

  bool settles(const Event& earlier) const {
    const auto fence = fence_after(earlier);
    return for_all_viewers([&](std::uint32_t warp, const Witness& witness) {
      const bool is_own = (earlier.collective || event_.collective) &&
                          earlier.source == watch_.causality.source(Actor::thread, warp);
      return (is_own || witness.surely_follows(earlier)) &&
             (!fence || witness.covers(*fence, earlier, Agent::all));
    });
  }

  /// Whether all that follows this access also follows an earlier one of the same role.
  bool replaces(Ledger::Stamp stamp, std::uint32_t lane) {
    const Event& earlier = ledger_.entry(stamp).event;
    const bool same_actor = earlier.source == event_.source && Ledger::lane_of(stamp) == lane &&
                            (lane != Agent::all || earlier.lanes == event_.lanes);
    return same_actor || is_settled(stamp);
  }

  bool is_ordered(const Event& earlier, std::uint32_t its_lane, std::uint32_t lane) const {
    const Actor actor = earlier.source.actor;
    const Mask its_lanes = its_lane == Agent::all ? earlier.lanes : simt::lane_bit(its_lane);
    const Mask lanes = lane == Agent::all ? event_.lanes : simt::lane_bit(lane);
    return for_all_viewers([&](std::uint32_t warp, const Witness& witness) {
      const bool same_warp =
          actor < Actor::wgmma && earlier.source == watch_.causality.source(actor, warp);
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

  void judge(Ledger::Stamp stamp, std::uint32_t lane, std::uint64_t offset, std::uint64_t size) {
    const Event& earlier = ledger_.entry(stamp).event;
    const std::uint32_t its_lane = Ledger::lane_of(stamp);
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
                                               writes(event_.role) ? "writes" : "reads", offset,
                                               memory_.name(), watch_.describe(earlier, its_lane),
                                               writes(earlier.role) ? "wrote" : "read", problem));
    };
    if (!is_ordered(earlier, its_lane, lane)) {
      const bool plain_stores = event_.role == Role::store && earlier.role == Role::store;
      if (plain_stores && keeps_value_ && keeps_value_(lane, offset, size)) {
        return report(Rule::same_value_race, " with the same value, and nothing orders the two");
      }
      const auto [rule, problem] = race_with(earlier);
      return report(rule, problem);
    }
    const auto fence = fence_after(earlier);
    if (!fence || for_all_viewers([&](std::uint32_t, const Witness& witness) {
          return witness.covers(*fence, earlier, its_lane);
        })) {
      return;
    }
    const auto [rule, problem] = missing_fence(earlier);
    report(rule, problem);
    // Stock kernels miss it on every tile, so the rest of the event is not looked at again.
    ledger_.entry(stamp).settled = for_all_viewers(
        [&](std::uint32_t, const Witness& witness) { return witness.surely_follows(earlier); });
  }

  std::pair<Rule, std::string_view> race_with(const Event& earlier) const {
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

  std::pair<Rule, std::string_view> missing_fence(const Event& earlier) const {
    if (event_.proxy == Proxy::tensor_map) {
      return {
          Rule::tensor_map_fence,
          "; a tensor map needs a release and then an acquire of fence.proxy.tensormap between"};
    }
    return {!writes(earlier.role)                 ? Rule::read_proxy
            : earlier.source.actor == Actor::copy ? Rule::cp_async_proxy
                                                  : Rule::proxy_fence,
            "; they are ordered, but no fence.proxy.async lies between"};
  }

  Watch& watch_;
  const Event& event_;
  const Memory& memory_;
  const KeepsValue& keeps_value_;
  Ledger& ledger_;
  std::uint64_t number_;
  std::uint32_t entry_;
  std::uint32_t rivals_ = 0;  // a bit for each role that conflicts
};

Watch::Watch(simt::Workgroup& workgroup, Context& context, std::uint32_t threads_in_block,
             std::uint32_t blocks, std::optional<races::Footprints> footprints)
    : causality(threads_in_block, blocks),
      workgroup_(workgroup),
      context_(context),
      footprints_(std::move(footprints)) {}

void Watch::begin(std::uint32_t cluster) {
  causality.begin(cluster);
  visits_.clear();
  for (const Storage storage : {Storage::buffer, Storage::shared}) {
    if (storage == Storage::buffer && !footprints_) continue;
    ledgers_[fmt::underlying(storage)].clear();
    signals.clear(storage);
  }
}

Event Watch::event(const Threads& who, Role role, Actor actor) const {
  return {causality.source(actor, who.warp),    causality.now(), context_.site,
          {context_.agent.workgroup, who.warp}, who.lanes,       role};
}

void Watch::touch(const Event& event, const Memory& memory, const LaneRow<std::uint64_t>& row,
                  const std::uint8_t* values) {
  const auto lanes = static_cast<Mask>(row.lanes);
  const std::uint32_t warp = event.agent.subgroup;
  // The lanes store one after another.
  const auto keeps = [&](std::uint32_t lane, std::uint64_t offset, std::uint64_t size) {
    const std::uint64_t skipped = offset - row.offsets[lane];
    const std::uint8_t* held = memory.data() + offset;
    simt::for_lanes(lanes & simt::first_lanes(lane), [&](std::uint32_t other) {
      if (row.offsets[other] == row.offsets[lane]) held = values + other * row.size + skipped;
    });
    return std::memcmp(held, values + lane * row.size + skipped, size) == 0;
  };
  const Pass::KeepsValue keeps_value = values ? Pass::KeepsValue(std::ref(keeps)) : nullptr;

  causality.known(warp).each(lanes, [&](const Knowledge& known, Mask some) {
    Event part = event;
    part.lanes = some;
    viewers_.assign(1, {warp, &known});
    Pass pass(*this, part, memory, keeps_value);
    const std::uint64_t first = row.offsets[simt::first_lane(some)];
    Mask elsewhere = 0;
    simt::for_lanes(some, [&](auto lane) { elsewhere |= row.offsets[lane] ^ first; });
    // Lanes that all load one value share a stamp.
    if (elsewhere == 0 && event.role != Role::store && !std::has_single_bit(some) &&
        event.source.actor == Actor::thread && pass.is_quiet(first, row.size)) {
      return pass.touch(first, row.size, Agent::all);
    }
    simt::for_lanes(some, [&](auto lane) { pass.touch(row.offsets[lane], row.size, lane); });
  });
  if (memory.storage() != Storage::buffer || !footprints_) return;
  runs_.assign(memory.location(0), row);
  touch_footprints(event, memory, keeps_value);
}

void Watch::touch(const Event& event, const Memory& memory, std::span<const std::uint64_t> offsets,
                  std::uint32_t size, std::uint32_t warps, const std::uint8_t* values) {
  viewers_.clear();
  for (std::uint32_t warp = event.agent.subgroup; warp < event.agent.subgroup + warps; ++warp) {
    causality.known(warp).each(
        event.lanes, [&](const Knowledge& known, Mask) { viewers_.emplace_back(warp, &known); });
  }
  std::size_t i = 0;
  const auto keeps = [&](std::uint32_t, std::uint64_t offset, std::uint64_t count) {
    return std::memcmp(memory.data() + offset, values + i * size + (offset - offsets[i]), count) ==
           0;
  };
  const Pass::KeepsValue keeps_value = values ? Pass::KeepsValue(std::ref(keeps)) : nullptr;
  Pass pass(*this, event, memory, keeps_value);
  for (; i < offsets.size(); ++i) {
    pass.touch(offsets[i], size, Agent::all);
    if (memory.storage() != Storage::buffer || !footprints_) continue;
    runs_.assign(memory.location(0), {offsets[i], size}, Agent::all);
    touch_footprints(event, memory, keeps_value);
  }
}

void Watch::touch_footprints(const Event& event, const Memory& memory,
                             const races::RaceList::KeepsValue& keeps_value) {
  races::Record record{
      .act = {.agent = event.agent,
              .coherence = {.reach = event.narrow ? Reach::workgroup : Reach::device},
              .writes = writes(event.role),
              .atomic = is_strong(event.role)},
      .site = event.site};
  if (runs_.all.front().lane != Agent::all) record.act.agent.lane = 0;
  races_.begin(memory.location(0), keeps_value ? &keeps_value : nullptr);
  footprints_->touch(record, runs_, races_);
  for (const Race& race : races_.races()) {
    if (!is_news(race.cause == Race::Cause::same_value ? Rule::same_value_race : Rule::data_race)) {
      continue;
    }
    workgroup_.require_one_thread();
    context_.report(memory, Races(&race, 1));
  }
}

void Watch::visit(const Event& event, std::uint32_t rank) {
  const std::uint32_t warps = causality.warps_in_block(), warp = event.agent.subgroup;
  visits_.insert_or_assign({rank, event.source, event.lanes}, event);
  if (rank == warp / warps) return;
  const Witness witness{causality, causality.known(warp).of(simt::first_lane(event.lanes))};
  for (std::uint32_t other = rank * warps; other < (rank + 1) * warps; ++other) {
    const Event start{.source = causality.source(Actor::thread, other),
                      .time = 1,
                      .lanes = simt::first_lanes(32),
                      .role = Role::load,
                      .collective = true};
    if (witness.follows(start, Agent::all)) return;
  }
  if (!is_news(Rule::absent_block)) return;
  context_.agent.lane = simt::first_lane(event.lanes);
  context_.report(
      Rule::absent_block,
      fmt::format("uses the shared memory of rank {} of its cluster, which may not have "
                  "started; barrier.cluster must come first",
                  rank));
}

void Watch::end_block(std::uint32_t rank, const Knowledge& known) {
  for (const auto& [key, event] : visits_) {
    if (std::get<0>(key) != rank || Witness{causality, known}.follows(event, Agent::all)) continue;
    const bool is_own = event.agent.subgroup / causality.warps_in_block() == rank;
    const Rule rule = is_own ? Rule::async_race : Rule::absent_block;
    context_.site = event.site;
    context_.agent = {event.agent.workgroup, event.agent.subgroup, simt::first_lane(event.lanes)};
    if (!is_news(rule)) continue;
    context_.report(rule, is_own ? "its block may end, and lose its shared memory, before this "
                                   "copy is done with that: no thread waits for it"
                                 : fmt::format("uses the shared memory of rank {} of its cluster, "
                                               "which does not wait for that and may have ended",
                                               rank));
  }
}

std::string Watch::describe(const Event& event, std::uint32_t lane) const {
  Agent agent = event.agent;
  agent.lane = std::has_single_bit(event.lanes) ? simt::first_lane(event.lanes) : lane;
  return context_.describe(event.site, agent);
}

bool Watch::is_news(Rule rule) {
  return told_.emplace(rule, context_.site).second && !context_.options().allowed.contains(rule) &&
         !context_.allowed_here(rule);
}

}  // namespace coopref::ptx
