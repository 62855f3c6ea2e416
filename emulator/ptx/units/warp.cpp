#include "emulator/ptx/units/cluster.h"

namespace coopref::ptx {

Warp::Warp(simt::Subgroup& subgroup, Cluster& its_cluster, Block& its_block, Warpgroup& its_group,
           std::uint32_t its_index)
    : s(subgroup),
      registers(subgroup.registers),
      context(subgroup.context),
      cluster(its_cluster),
      block(its_block),
      group(its_group),
      watch(cluster.watch ? &*cluster.watch : nullptr),
      index(its_index) {}

void Warp::reset() {
  live = s.present();
  cluster_arrivals = 0;
  owned_registers = cluster.grid.layout.entry.registers;
  wanted_registers = 0;
  looks_ = 0;
}

Bits Warp::defined(Scalar from, std::uint32_t lane, std::string_view what) const {
  const simt::LaneValue value = registers.get(from, lane);
  if (value.undefined != 0) {
    s.act_as(lane);
    s.report_undefined(fmt::format("an undefined value decides {}", what), value.origin);
  }
  return value.bits;
}

void Warp::refuse(std::uint32_t lane, std::string_view problem) const {
  s.act_as(lane);
  context.fail(Rule::invalid_operand, problem);
}

bool Warp::gather(Mask members) {
  if (gathering != 0) {
    s.rejoin(gathering);
    gathering &= ~active();
  }
  if ((members & live & ~active()) == 0) return true;
  gathering |= active();
  sleep(Wait::Kind::lanes);
  return false;
}

bool Warp::gather_whole() {
  if (!gather(whole_warp)) return false;
  s.act_as(Agent::all);
  if (live == whole_warp) return true;
  context.fail(
      Rule::divergent,
      fmt::format("all 32 lanes must execute this, but lane {} {}", simt::first_lane(~live),
                  live == s.present() ? "lies beyond the block" : "has ended"));
}

void Warp::forget_waits() {
  for (Wait& wait : waits) wait.lanes &= ~active();
  std::erase_if(waits, [](const Wait& wait) { return wait.lanes == 0; });
}

void Warp::sleep(Wait::Kind kind, std::uint32_t which) {
  using Then = simt::Subgroup::Then;
  forget_waits();
  waits.push_back({kind, which, active(), context.site});
  s.sleep((gathering & active()) != 0 ? Then::same_step : Then::next_step);
}

void Warp::poll(Wait::Kind kind, std::uint32_t which) {
  polling |= active();
  sleep(kind, which);
}

void Warp::note_look() {
  // Code that only looks at a few flags keeps its turn.
  constexpr std::uint32_t patience = 8;
  if (std::exchange(changes_at_look_, s.workgroup.changes()) != s.workgroup.changes()) looks_ = 0;
  if (++looks_ % patience == 0) poll(Wait::Kind::memory);
}

void Warp::note_exit() {
  live &= ~active();
  forget_waits();
}

std::string Warp::describe(const Wait& wait) const {
  const std::string at = "at " + context.describe_site(wait.site);
  switch (wait.kind) {
    case Wait::Kind::registers:
      return fmt::format("{}, for {} registers in each thread, which the block's pool lacks", at,
                         wanted_registers);
    case Wait::Kind::mbarrier: {
      const Mbarrier& barrier = block.mbarriers.at(wait.which);
      return fmt::format(
          "{}, for the mbarrier at byte {}, whose phase {} lacks {} of {} arrivals and {} bytes",
          at, wait.which, barrier.phase, barrier.pending, barrier.expected, barrier.bytes);
    }
    case Wait::Kind::barrier: {
      const NamedBarrier& barrier = block.barriers[wait.which];
      return fmt::format("{}, for barrier {}, which has {} of {} threads", at, wait.which,
                         barrier.arrived,
                         barrier.expected == 0 ? "all" : std::to_string(barrier.expected));
    }
    case Wait::Kind::memory:
      return at + ", for memory that nothing changes";
    case Wait::Kind::lanes:
      return at + ", for other lanes";
    case Wait::Kind::warpgroup:
      return at + ", for the rest of the warpgroup";
    case Wait::Kind::cluster:
      break;
  }
  return at + ", for the rest of the cluster";
}

}  // namespace coopref::ptx
