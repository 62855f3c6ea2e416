// What the clusters of one launch share.
#pragma once

#include <deque>
#include <optional>

#include "emulator/memory/footprints.h"
#include "emulator/ptx/kernel.h"
#include "emulator/ptx/syntax/layout.h"
#include "emulator/ptx/units/steps.h"

namespace coopref::ptx {

/// What the units need to know of a kernel's code.
struct Needs {
  std::vector<SpecialRegister> specials;
  /// It has strong writes to global memory and a release beyond the block, so that what one block
  /// does may happen before what another does.
  bool orders_blocks = false;
};

/// An allocation, during a launch.
class Buffer {
 public:
  explicit Buffer(const Allocation& allocation)
      : address(allocation.address), memory(*allocation.memory) {}

  const Bits address;
  Memory& memory;

  /// Whether this access must be checked for races. Loads of a buffer that nothing has written go
  /// unrecorded, which saves most of the work. If a store then comes, the launch starts again.
  bool is_watched(bool writes) {
    Use use = use_.load(std::memory_order_relaxed);
    if (use == Use::none && use_.compare_exchange_strong(use, writes ? Use::written : Use::read)) {
      return writes;
    }
    if (use == Use::written || !writes) return use == Use::written;
    use_ = Use::written;
    throw simt::Extension::Restart{};
  }

 private:
  enum class Use : std::uint8_t { none, read, written };
  std::atomic<Use> use_ = Use::none;
};

class Grid : public simt::Extension {
 public:
  Grid(const KernelLaunch& its_launch, const Extents& its_cluster, const syntax::Layout& its_layout,
       const Needs& its_needs, bool its_checks);

  const KernelLaunch& launch;
  const Extents cluster, clusters;  // the blocks of one, and how many there are
  const syntax::Layout& layout;
  const Needs& needs;
  const bool checks;
  Memory parameters;

  std::uint32_t threads_in_block() const { return count(launch.block); }
  std::uint32_t blocks_in_cluster() const { return count(cluster); }
  std::uint32_t shared_bytes() const {
    return layout.dynamic_shared_offset + launch.dynamic_shared_bytes;
  }
  Extents block_position(std::uint32_t cluster_index, std::uint32_t rank) const;
  /// As in "block (1,0,0), thread 37".
  std::string describe(const Agent& agent) const;

  /// The one that starts nearest below, if any.
  Buffer* buffer_near(Bits address);

  void print(std::uint32_t cluster_index, std::string text);
  void flush_prints();

  void begin_run() override;
  std::unique_ptr<simt::Units> make_units(simt::Workgroup& workgroup,
                                          std::span<simt::Subgroup> subgroups) override;

  static std::uint32_t count(const Extents& extents) {
    return extents[0] * extents[1] * extents[2];
  }
  static Extents position(std::uint32_t index, const Extents& extents) {
    return {index % extents[0], index / extents[0] % extents[1], index / extents[0] / extents[1]};
  }

 private:
  std::deque<Buffer> buffers_;  // by address
  std::optional<races::Footprints> footprints_;

  std::mutex prints_mutex_;
  std::multimap<std::uint32_t, std::string> prints_;  // by cluster
  std::size_t printed_bytes_ = 0;
};

}  // namespace coopref::ptx
