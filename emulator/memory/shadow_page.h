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

  /// Spreads the numbers of pages at any stride over a table of 256.
  static std::uint32_t hash(std::uint64_t number) { return number * 0x9E3779B97F4A7C15 >> 56; }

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
      for (std::uint32_t rest = in_use_; rest != 0; rest &= rest - 1) {
        const int role = std::countr_zero(rest);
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
    if (cells.empty()) use(role);
    Cell *to = cells.data() + (first >> shift_), *const stop = cells.data() + (end >> shift_);
    do *to = cell;
    while (++to != stop);
  }

  bool has(std::uint32_t role) const { return (in_use_ >> role & 1) != 0; }
  /// Whether these bytes are one granule, which `cell` can then name.
  bool is_granule(std::uint64_t location, std::uint64_t count) const {
    return count == 1U << shift_ && (location & (count - 1)) == 0;
  }
  Cell& cell(std::uint32_t role, std::uint64_t location) {
    return cells_[role][location % size >> shift_];
  }

  std::vector<Cell>& cells(std::uint32_t role) { return cells_[role]; }
  /// Makes the granules as large as the present cells allow.
  void coarsen();
  /// Keeps its room, for the next page that it stands for.
  void clear();

 private:
  void use(std::uint32_t role);
  void refine(int shift);

  int shift_ = std::countr_zero(size);
  std::uint32_t in_use_ = 0;  // a bit for each role that has cells
  std::array<std::vector<Cell>, roles> cells_;
};

}  // namespace coopref::races
