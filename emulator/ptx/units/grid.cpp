#include "emulator/ptx/units/grid.h"

#include "emulator/ptx/units/cluster.h"
#include "emulator/support/multiples.h"

namespace coopref::ptx {

Grid::Grid(const KernelLaunch& its_launch, const Extents& its_cluster,
           const syntax::Layout& its_layout, const Needs& its_needs, bool its_checks)
    : launch(its_launch),
      cluster(its_cluster),
      clusters{launch.grid[0] / cluster[0], launch.grid[1] / cluster[1],
               launch.grid[2] / cluster[2]},
      layout(its_layout),
      needs(its_needs),
      checks(its_checks),
      parameters("the kernel's parameters",
                 Bytes(launch.parameters.begin(), launch.parameters.end()), Memory::Writable::no) {
  std::vector<Allocation> sorted = launch.allocations;
  std::ranges::sort(sorted, {}, &Allocation::address);
  for (const Allocation& allocation : sorted) buffers_.emplace_back(allocation);
}

Extents Grid::block_position(std::uint32_t cluster_index, std::uint32_t rank) const {
  Extents block = position(rank, cluster);
  const Extents corner = position(cluster_index, clusters);
  for (std::size_t axis = 0; axis < block.size(); ++axis)
    block[axis] += corner[axis] * cluster[axis];
  return block;
}

std::string Grid::describe(const Agent& agent) const {
  if (agent.workgroup == Agent::all) return "another block";
  const std::uint32_t warps = divide_up(threads_in_block(), warp_size);
  const bool has_warp = agent.subgroup != Agent::all;
  std::string block = fmt::format(
      "{}block ({})", has_warp || blocks_in_cluster() == 1 ? "" : "the cluster of ",
      fmt::join(block_position(agent.workgroup, has_warp ? agent.subgroup / warps : 0), ","));
  if (!has_warp) return block;
  const std::uint32_t warp = agent.subgroup % warps, thread = warp * warp_size + agent.lane;
  if (agent.lane == Agent::all) return fmt::format("{}, warp {}", block, warp);
  if (launch.block[0] == threads_in_block()) return fmt::format("{}, thread {}", block, thread);
  return fmt::format("{}, thread ({})", block, fmt::join(position(thread, launch.block), ","));
}

Buffer* Grid::buffer_near(Bits address) {
  const auto above = std::ranges::upper_bound(buffers_, address, {}, &Buffer::address);
  return above == buffers_.begin() ? nullptr : &above[-1];
}

void Grid::print(std::uint32_t cluster_index, std::string text) {
  const std::scoped_lock lock(prints_mutex_);
  printed_bytes_ += text.size() + 64;
  if (printed_bytes_ > 256 << 20) {
    throw Unsupported("one launch prints over 256 MiB");
  }
  prints_.emplace(cluster_index, std::move(text));
}

void Grid::flush_prints() {
  for (const auto& [cluster_index, text] : prints_) {
    if (launch.print) launch.print(text);
  }
}

void Grid::begin_run() {
  prints_.clear();
  printed_bytes_ = 0;
  if (checks && !needs.orders_blocks && count(clusters) > 1) footprints_.emplace(count(clusters));
}

std::unique_ptr<simt::Units> Grid::make_units(simt::Workgroup& workgroup,
                                              std::span<simt::Subgroup> subgroups) {
  return std::make_unique<Cluster>(*this, workgroup, subgroups, footprints_);
}

}  // namespace coopref::ptx
