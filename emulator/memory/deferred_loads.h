// Loads that have not yet been entered in the history.
#pragma once

#include "emulator/memory/history.h"

namespace coopref::races {

/// Between two barriers, many kernels only read their shared memory. Until something is written, no
/// load can race, so it is enough to list them, and the next barrier nearly always drops the list.
class DeferredLoads {
 public:
  bool full() const { return loads_.size() >= 4096; }
  void clear() {
    loads_.clear();
    offsets_.clear();
  }

  /// `base` is the location of offset 0. Shared memory has less than 4 GiB.
  template <class Offset>
  void add(const Record& record, std::uint64_t base, const LaneRow<Offset>& row) {
    loads_.push_back({record, base, row.lanes, {offsets_.size(), row.size}});
    offsets_.insert(offsets_.end(), row.offsets, row.offsets + highest_lane(row.lanes) + 1);
  }
  void add(const Record& record, std::uint64_t base, const Lines& lines) {
    loads_.push_back({record, base, 0, lines});
  }

  /// Calls `visit(record, base, row or lines)` for each, and drops them.
  template <class Visit>
  void replay(Visit visit) {
    for (const auto& [record, base, lanes, lines] : loads_) {
      const auto size = static_cast<std::uint32_t>(lines.size);
      lanes == 0
          ? visit(record, base, lines)
          : visit(record, base, LaneRow<std::uint32_t>{lanes, &offsets_[lines.offset], size});
    }
    clear();
  }

 private:
  struct Load {
    Record record;
    std::uint64_t base;
    LaneSet lanes;  // of a row; otherwise none
    Lines lines;    // for a row, the place of its offsets and the size of each access
  };

  std::vector<Load> loads_;
  std::vector<std::uint32_t> offsets_;
};

}  // namespace coopref::races
