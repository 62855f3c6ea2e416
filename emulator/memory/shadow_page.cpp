#include "emulator/memory/shadow_page.h"

namespace coopref::races {

void ShadowPage::use(std::uint32_t role) {
  cells_[role].resize(size >> shift_);
  in_use_ |= 1U << role;
}

void ShadowPage::refine(int shift) {
  const std::size_t factor = std::size_t{1} << (shift_ - shift);
  for (std::vector<Cell>& cells : cells_) {
    const std::size_t count = cells.size();
    cells.resize(count * factor);
    for (std::size_t i = count; i-- > 0;) std::fill_n(&cells[i * factor], factor, Cell{cells[i]});
  }
  shift_ = shift;
}

void ShadowPage::coarsen() {
  std::uint32_t boundaries = size >> shift_;
  for (const std::vector<Cell>& cells : cells_) {
    for (std::uint32_t i = 1; i < cells.size(); ++i) boundaries |= cells[i] != cells[i - 1] ? i : 0;
  }
  const int steps = std::countr_zero(boundaries);
  if (steps == 0) return;
  for (std::vector<Cell>& cells : cells_) {
    std::vector<Cell> fewer(cells.size() >> steps);
    for (std::size_t i = 0; i < fewer.size(); ++i) fewer[i] = cells[i << steps];
    cells = std::move(fewer);
  }
  shift_ += steps;
}

void ShadowPage::clear() {
  for (std::vector<Cell>& cells : cells_) cells.clear();
  in_use_ = 0;
  shift_ = std::countr_zero(size);
}

}  // namespace coopref::races
