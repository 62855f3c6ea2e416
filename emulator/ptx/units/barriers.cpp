// The barriers of a warp, of a block and of a cluster, and the wait for registers. Threads that
// have ended count as arrived, but release nothing: ISA 8.9.4 orders only those that execute a
// barrier.
#include "emulator/ptx/units/cluster.h"
#include "emulator/support/multiples.h"

namespace coopref::ptx {
namespace {

using WaitKind = Warp::Wait::Kind;

void try_warp_barrier(Warp& w) {
  Mask passing = 0;
  for (Mask rest = w.at_warp_barrier; rest != 0;) {
    const std::uint32_t first = simt::first_lane(rest);
    const Mask members = (w.warp_barrier_members[first] & w.live) | simt::lane_bit(first);
    rest &= ~members;
    if ((members & ~w.at_warp_barrier) != 0) continue;
    w.at_warp_barrier &= ~members;
    passing |= members;
    if (!w.watch) continue;
    const Threads who{w.s.index(), members};
    w.watch->causality.replace(who, w.watch->causality.release(who));
  }
  w.s.wake(passing);
}

void count_if_whole(Warp& w, NamedBarrier& barrier) {
  if (barrier.early[w.index] == 0 || (w.live & ~Mask{barrier.early[w.index]}) != 0) return;
  barrier.early[w.index] = 0;
  barrier.arrived += warp_size;
  barrier.counted_warps |= 1U << w.index;
}

void try_barrier(Block& block, NamedBarrier& barrier) {
  if (barrier.arrived == 0) return;
  const auto is_awaited = [&](const Warp& w) {
    return w.live != 0 && !simt::has_lane(barrier.counted_warps, w.index);
  };
  if (barrier.expected == 0 || barrier.arrived < barrier.expected) {
    if (std::ranges::any_of(block.warps, is_awaited)) return;
    barrier.offered |= block.ended.progress();
  }
  for (Warp& w : block.warps) {
    const Mask lanes = barrier.waiting[w.index] & ~barrier.early[w.index];
    if (lanes == 0) continue;
    barrier.waiting[w.index] &= ~lanes;
    w.voters = barrier.voters;
    w.ayes = barrier.ayes;
    if (w.watch) w.watch->causality.replace({w.s.index(), lanes}, barrier.offered);
    w.s.wake(lanes);
  }
  barrier.arrived = barrier.counted_warps = barrier.voters = barrier.ayes = 0;
  if (barrier.early == decltype(barrier.early){}) barrier.offered = {};
}

void try_cluster_barrier(Cluster& cluster) {
  const auto has_arrived = [](const Warp& w) { return (w.live & ~w.cluster_arrivals) == 0; };
  if (!std::ranges::all_of(cluster.warps, has_arrived)) return;
  cluster.completed = cluster.offered;
  for (const Block& block : cluster.blocks) cluster.completed |= block.ended.progress();
  for (Warp& w : cluster.warps) {
    w.cluster_arrivals = 0;
    if (w.watch) w.watch->causality.acquire({w.s.index(), w.at_cluster_barrier}, cluster.completed);
    w.s.wake(std::exchange(w.at_cluster_barrier, 0));
  }
}

/// The block's pool has the registers that it started with and that no living warp owns (ISA
/// 9.7.19.5). All warps of a warpgroup ask alike, so each draws on its own quarter of the pool. A
/// warpgroup that the block leaves incomplete counts as whole.
void try_register_pool(const Warp& changed) {
  const std::span<Warp> warps = changed.block.warps;
  std::size_t spare =
      divide_up(warps.size(), Warpgroup::size) * changed.cluster.grid.layout.entry.registers;
  const auto for_quarter = [&](auto visit) {
    for (std::size_t i = changed.index % Warpgroup::size; i < warps.size(); i += Warpgroup::size) {
      if (warps[i].live != 0) visit(warps[i]);
    }
  };
  for_quarter([&](const Warp& w) { spare -= w.owned_registers; });
  for_quarter([&](Warp& w) {
    if (w.wanted_registers == 0 || w.wanted_registers > w.owned_registers + spare) return;
    spare -= w.wanted_registers - w.owned_registers;
    w.owned_registers = std::exchange(w.wanted_registers, 0);
    w.s.wake(w.live);
  });
}

}  // namespace

void execute(Warp& w, const step::WarpBarrier& step) {
  simt::for_lanes(w.active(), [&](std::uint32_t lane) {
    w.warp_barrier_members[lane] = w.registers.row(step.members)[lane];
  });
  w.at_warp_barrier |= w.active();
  w.sleep(WaitKind::lanes);
  try_warp_barrier(w);
}

void execute(Warp& w, const step::Barrier& step) {
  if (step.aligned && !w.gather(whole_warp)) return;
  const std::uint32_t lane = simt::first_lane(w.active());
  const Bits number = w.defined(step.number, lane, "the barrier"),
             threads = w.defined(step.threads, lane, "the barrier's count");
  if (number >= w.block.barriers.size()) {
    w.refuse(lane, fmt::format("there is no barrier {}, only 0 to 15", number));
  }
  if (threads % warp_size != 0 || threads > w.block.warps.size() * warp_size) {
    w.refuse(lane,
             fmt::format("a barrier counts whole warps of its block, not {} threads", threads));
  }
  NamedBarrier& barrier = w.block.barriers[number];
  const auto whole = [&](Bits count) {
    return count == 0 ? w.block.warps.size() * warp_size : count;
  };
  if (barrier.arrived != 0 && whole(barrier.expected) != whole(threads)) {
    w.refuse(lane,
             fmt::format("gives barrier {} a count of {} while other threads wait there for {}",
                         number, whole(threads), whole(barrier.expected)));
  }
  barrier.expected = threads;
  if (step.vote.width != 0) {
    execute(w, step::RequireDefined{step.vote});
    barrier.voters += std::popcount(w.active());
    barrier.ayes += std::popcount(w.active() & w.registers.truth(step.vote.first));
  }
  if (w.watch) barrier.offered |= w.watch->causality.release(w.threads());
  barrier.early[w.index] |= w.active();
  count_if_whole(w, barrier);
  if (step.waits) {
    barrier.waiting[w.index] |= w.active();
    w.sleep(WaitKind::barrier, number);
  }
  try_barrier(w.block, barrier);
}

void execute(Warp& w, const step::CountVotes& step) {
  w.registers.fill({step.voters, 32}, {w.voters}, w.s.selection());
  w.registers.fill({step.ayes, 32}, {w.ayes}, w.s.selection());
}

void execute(Warp& w, const step::ClusterArrive& step) {
  if (const Mask again = w.cluster_arrivals & w.active()) {
    w.refuse(simt::first_lane(again),
             "arrives twice at the cluster's barrier, with no wait between");
  }
  w.cluster_arrivals |= w.active();
  if (w.watch && step.releases) {
    w.cluster.offered |= w.watch->causality.release(w.threads());
  } else if (w.watch) {
    w.cluster.offered |= w.watch->causality.relaxed(w.threads(), true);
    w.cluster.offered |= w.watch->causality.progress(w.threads());
  }
  try_cluster_barrier(w.cluster);
}

void execute(Warp& w, const step::ClusterWait&) {
  if ((w.cluster_arrivals & w.active()) != 0) {
    w.at_cluster_barrier |= w.active();
    w.sleep(WaitKind::cluster);
  } else if (w.watch) {
    w.watch->causality.acquire(w.threads(), w.cluster.completed);
  }
}

void execute(Warp& w, const step::SetRegisterCount& step) {
  if (!w.gather(whole_warp)) return;
  if (!step.increases) {
    w.owned_registers = std::min(w.owned_registers, step.count);
  } else if (step.count > w.owned_registers) {
    w.wanted_registers = step.count;
    w.sleep(WaitKind::registers);
  }
  try_register_pool(w);
}

void execute(Warp& w, const step::Exit&) {
  if (w.watch) w.block.ended |= w.watch->causality.release(w.threads());
  w.note_exit();
  w.s.wake(std::exchange(w.gathering, 0));
  try_exchange(w);
  try_warp_barrier(w);
  try_register_pool(w);
  for (NamedBarrier& barrier : w.block.barriers) {
    count_if_whole(w, barrier);
    try_barrier(w.block, barrier);
  }
  if (std::ranges::any_of(w.cluster.warps, &Warp::cluster_arrivals)) try_cluster_barrier(w.cluster);
}

}  // namespace coopref::ptx
