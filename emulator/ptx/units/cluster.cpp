#include "emulator/ptx/units/cluster.h"

#include "emulator/support/multiples.h"

namespace coopref::ptx {

Cluster::Cluster(Grid& its_grid, simt::Workgroup& workgroup, std::span<simt::Subgroup> subgroups,
                 const std::optional<races::Footprints>& footprints)
    : grid(its_grid), context_(subgroups.front().context) {
  const std::uint32_t count = grid.blocks_in_cluster(), each = subgroups.size() / count;
  context_.describe_agent = [&names = grid](const Agent& agent) { return names.describe(agent); };
  if (grid.checks) watch.emplace(workgroup, context_, grid.threads_in_block(), count, footprints);
  // These refer to each other, so none may move.
  blocks.reserve(count);
  warps.reserve(subgroups.size());
  warpgroups.reserve(count * divide_up(each, 4U));
  for (std::uint32_t rank = 0; rank < count; ++rank) {
    const std::size_t local_bytes = std::size_t{grid.layout.entry.local_bytes} * each * warp_size;
    blocks.push_back({rank,
                      {count == 1 ? "shared memory" : fmt::format("rank {}'s shared memory", rank),
                       Storage::shared, grid.shared_bytes(), !grid.checks},
                      {"local memory", Storage::shared, local_bytes, !grid.checks}});
    for (std::uint32_t i = 0; i < each; ++i) {
      if (i % 4 == 0) warpgroups.emplace_back();
      warps.emplace_back(subgroups[rank * each + i], *this, blocks.back(), warpgroups.back(), i);
    }
    blocks.back().warps = std::span(warps).last(each);
  }
  for (const Warp& warp : warps) {
    for (const SpecialRegister& special : grid.needs.specials) fill(warp, special);
  }
}

void Cluster::fill(const Warp& warp, const SpecialRegister& special) const {
  using enum SpecialRegister::Kind;
  const std::uint32_t rank = warp.block.rank, axis = special.axis;
  const auto value = [&](std::uint32_t lane) -> Word {
    // clang-format off
    switch (special.kind) {
      case tid: return Grid::position(warp.index * warp_size + lane, grid.launch.block)[axis];
      case ntid: return grid.launch.block[axis];
      case ctaid: return grid.block_position(index, rank)[axis];
      case nctaid: return grid.launch.grid[axis];
      case clusterid: return Grid::position(index, grid.clusters)[axis];
      case nclusterid: return grid.clusters[axis];
      case cluster_ctaid: return Grid::position(rank, grid.cluster)[axis];
      case cluster_nctaid: return grid.cluster[axis];
      case laneid: return lane;
      case warpid: return warp.index;
      case cluster_ctarank: return rank;
      case cluster_nctarank: return grid.blocks_in_cluster();
      case dynamic_smem_size: return grid.launch.dynamic_shared_bytes;
      case total_smem_size: return round_up(grid.shared_bytes(), 128U);
      case shared_base: break;
    }
    // clang-format on
    return (rank << window::rank_shift) + window::first_shared;
  };
  Word* row = warp.registers.row(special.to);
  std::fill_n(row, warp_size, value(0));
  if (special.kind != tid && special.kind != laneid) return;
  for (std::uint32_t lane = 1; lane < warp_size; ++lane) row[lane] = value(lane);
}

void Cluster::begin(std::uint32_t cluster) {
  using enum SpecialRegister::Kind;
  index = cluster;
  clock = 0;
  offered = completed = {};
  if (watch) watch->begin(cluster);
  for (Block& block : blocks) {
    block.shared.reset();
    block.local.reset();
    for (NamedBarrier& barrier : block.barriers) {
      if (barrier.arrived != 0) barrier = {};
    }
    block.mbarriers.clear();
    block.ended = {};
  }
  for (Warpgroup& warpgroup : warpgroups) warpgroup.reset();
  for (Warp& warp : warps) {
    warp.reset();
    for (const SpecialRegister& special : grid.needs.specials) {
      if (special.kind == ctaid || special.kind == clusterid) fill(warp, special);
    }
  }
}

bool Cluster::end_round() {
  bool polled = false;
  for (Warp& warp : warps) {
    polled = polled || warp.polling != 0;
    warp.s.wake(std::exchange(warp.polling, 0));
  }
  return polled;
}

void Cluster::end() {
  if (!watch) return;
  for (const Block& block : blocks) watch->end_block(block.rank, block.ended);
}

void Cluster::report_deadlock() {
  // Neighbouring warps that wait alike are told together.
  struct Line {
    std::uint32_t rank, first, last;
    std::string lanes, what;
  };
  std::vector<Line> lines;
  const Warp::Wait* blamed = nullptr;
  for (const Warp& warp : warps) {
    for (const Warp::Wait& wait : warp.waits) {
      if (!blamed || wait.kind < blamed->kind) {
        blamed = &wait;
        context_.agent = {index, warp.s.index(), simt::first_lane(wait.lanes)};
      }
      const bool is_whole = wait.lanes == warp.s.present();
      Line line{warp.block.rank, warp.index, warp.index,
                is_whole ? "" : fmt::format("lanes {:#x} of ", wait.lanes), warp.describe(wait)};
      if (!lines.empty() && lines.back().last + 1 == line.first && lines.back().what == line.what &&
          lines.back().lanes == line.lanes) {
        lines.back().last = line.last;
      } else {
        lines.push_back(std::move(line));
      }
    }
  }
  std::vector<std::string> texts;
  texts.reserve(lines.size());
  for (const auto& [rank, first, last, lanes, what] : lines) {
    texts.push_back(fmt::format(
        "{}{}{} {}", lanes,
        first == last ? fmt::format("warp {}", first) : fmt::format("warps {} to {}", first, last),
        blocks.size() > 1 ? fmt::format(" of rank {}", rank) : "", what));
  }
  context_.site = blamed->site;
  const bool diverges =
      blamed->kind == Warp::Wait::Kind::lanes || blamed->kind == Warp::Wait::Kind::warpgroup;
  context_.fail(diverges ? Rule::divergent : Rule::deadlock,
                fmt::format("{}: {}",
                            diverges ? "not all threads that must execute this come to it"
                                     : "no thread can go on",
                            fmt::join(texts, "; ")));
}

}  // namespace coopref::ptx
