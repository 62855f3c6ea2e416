#include "emulator/ptx/checks/race_checker.h"

#include "emulator/ptx/checks/pass.h"

namespace coopref::ptx {

using simt::Mask;

RaceChecker::RaceChecker(simt::Workgroup& workgroup, Context& context,
                         std::uint32_t threads_in_block, std::uint32_t blocks,
                         std::optional<races::Footprints> footprints)
    : causality(threads_in_block, blocks),
      workgroup_(workgroup),
      context_(context),
      footprints_(std::move(footprints)) {}

void RaceChecker::begin(std::uint32_t cluster) {
  causality.begin(cluster);
  visits_.clear();
  for (const Storage storage : {Storage::buffer, Storage::shared}) {
    if (storage == Storage::buffer && !footprints_) continue;
    ledgers_[fmt::underlying(storage)].clear();
    signals.clear(storage);
  }
}

Event RaceChecker::event(const Threads& who, Role role, Actor actor) const {
  return {causality.source(actor, who.warp),    causality.now(), context_.site,
          {context_.agent.workgroup, who.warp}, who.lanes,       role};
}

void RaceChecker::touch(const Event& event, const Memory& memory, const LaneRow<std::uint64_t>& row,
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
    Mask others = some;
    while (others != 0 && row.offsets[simt::first_lane(others)] == first) others &= others - 1;
    // Lanes that all load one value share a stamp.
    if (others == 0 && event.role != Role::store && !std::has_single_bit(some) &&
        event.source.actor == Actor::thread && pass.is_quiet(first, row.size)) {
      return pass.touch(first, row.size, Agent::all);
    }
    pass.touch_each(row.size, [&row, some](std::uint64_t& offset, std::uint32_t& lane) mutable {
      if (some == 0) return false;
      offset = row.offsets[lane = simt::first_lane(some)];
      some &= some - 1;
      return true;
    });
  });
  if (memory.storage() != Storage::buffer || !footprints_) return;
  runs_.assign(memory.location(0), row);
  touch_footprints(event, memory, keeps_value);
}

void RaceChecker::touch(const Event& event, const Memory& memory,
                        std::span<const std::uint64_t> offsets, std::uint32_t size,
                        std::uint32_t warps, const std::uint8_t* values) {
  viewers_.clear();
  for (std::uint32_t warp = event.agent.subgroup; warp < event.agent.subgroup + warps; ++warp) {
    causality.known(warp).each(event.lanes, [&](const Knowledge& known, Mask) {
      // After a barrier all know the same.
      if (viewers_.empty() || *viewers_.back().second != known)
        return void(viewers_.emplace_back(warp, &known));
      if (viewers_.back().first != warp) viewers_.back().first = Agent::all;
    });
  }
  std::size_t i = 0;
  const auto keeps = [&](std::uint32_t, std::uint64_t offset, std::uint64_t count) {
    return std::memcmp(memory.data() + offset, values + i * size + (offset - offsets[i]), count) ==
           0;
  };
  const Pass::KeepsValue keeps_value = values ? Pass::KeepsValue(std::ref(keeps)) : nullptr;
  Pass pass(*this, event, memory, keeps_value);
  pass.touch_each(size, [&i, offsets, next = std::size_t{0}](std::uint64_t& offset,
                                                             std::uint32_t& lane) mutable {
    if (next == offsets.size()) return false;
    offset = offsets[i = next++];
    lane = Agent::all;
    return true;
  });
  for (i = 0; memory.storage() == Storage::buffer && footprints_ && i < offsets.size(); ++i) {
    runs_.assign(memory.location(0), {offsets[i], size}, Agent::all);
    touch_footprints(event, memory, keeps_value);
  }
}

void RaceChecker::touch_footprints(const Event& event, const Memory& memory,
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

void RaceChecker::visit(const Event& event, std::uint32_t rank) {
  const std::uint32_t warps = causality.warps_in_block(), warp = event.agent.subgroup;
  visits_.insert_or_assign({rank, event.source, event.lanes}, event);
  if (rank == warp / warps) return;
  const Viewpoint witness{causality, causality.known(warp).of(simt::first_lane(event.lanes))};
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

void RaceChecker::end_block(std::uint32_t rank, const Knowledge& known) {
  for (const auto& [key, event] : visits_) {
    if (std::get<0>(key) != rank || Viewpoint{causality, known}.follows(event, Agent::all))
      continue;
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

std::string RaceChecker::describe(const Event& event, std::uint32_t lane) const {
  Agent agent = event.agent;
  agent.lane = std::has_single_bit(event.lanes) ? simt::first_lane(event.lanes) : lane;
  return context_.describe(event.site, agent);
}

bool RaceChecker::is_news(Rule rule) {
  if (has_told(rule)) return false;
  told_.resize(std::max<std::size_t>(told_.size(), context_.site + 1));
  told_[context_.site].set(fmt::underlying(rule));
  return !context_.options().allowed.contains(rule) && !context_.allowed_here(rule);
}

}  // namespace coopref::ptx
