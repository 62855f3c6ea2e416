// The race detector's state for one page of memory.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace coopref::races {

/// A cell for each granule and each of a few roles. A granule has as many bytes as all accesses to
/// the page are aligned to, and a role takes no room while all its cells are 0.
class ShadowPage {
 public:
  using Cell = std::uint32_t;
  static constexpr std::uint32_t size = 1024, roles = 4;
  using Cells = std::array<Cell, roles>;

  /// Calls `visit(page number, first, end)` for each page that the locations touch.
  template <class Visit>
  static void split(std::uint64_t location, std::uint64_t count, Visit visit) {
    for (std::uint64_t step = 0; count != 0; location += step, count -= step) {
      const std::uint32_t first = location % size;
      step = std::min<std::uint64_t>(count, size - first);
      visit(location / size, first, static_cast<std::uint32_t>(first + step));
    }
  }

  /// Calls `visit(first, end, cells)` for each run of bytes with equal cells. It may fill that run.
  template <class Visit>
  void for_runs(std::uint32_t first, std::uint32_t end, Visit visit) {
    if (const int shift = std::countr_zero(first | end); shift < shift_) refine(shift);
    while (first < end) {
      const std::uint32_t granule = first >> shift_;
      std::uint32_t limit = end >> shift_;
      Cells found{};
      for (std::uint32_t role = 0; role < roles; ++role) {
        if (cells_[role].empty()) continue;
        const Cell* cells = cells_[role].data();
        found[role] = cells[granule];
        std::uint32_t next = granule + 1;
        while (next < limit && cells[next] == found[role]) ++next;
        limit = next;
      }
      visit(first, limit << shift_, found);
      first = limit << shift_;
    }
  }

  void fill(std::uint32_t role, std::uint32_t first, std::uint32_t end, Cell cell) {
    std::vector<Cell>& cells = cells_[role];
    if (cells.empty()) cells.resize(size >> shift_);
    std::fill(cells.data() + (first >> shift_), cells.data() + (end >> shift_), cell);
  }

  std::vector<Cell>& cells(std::uint32_t role) { return cells_[role]; }
  /// Makes the granules as large as the present cells allow.
  void coarsen();
  /// Keeps its room, for the next page that it stands for.
  void clear();

 private:
  void refine(int shift);

  int shift_ = std::countr_zero(size);
  std::array<std::vector<Cell>, roles> cells_;
};

}  // namespace coopref::races
