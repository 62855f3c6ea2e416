#include "emulator/memory/touched.h"

#include <utility>

namespace coopref {
namespace {

/// The extent must not start before the last one does.
void append_extent(Extents& extents, const Extent& next) {
  if (extents.empty() || extents.back().end < next.start) return extents.push_back(next);
  extents.back().end = std::max(extents.back().end, next.end);
}

/// `count` is from 1 to 64.
std::uint64_t low_ones(std::uint64_t count) { return ~std::uint64_t{0} >> (64 - count); }

}  // namespace

Extents intersection(const Extents& x, const Extents& y) {
  Extents common;
  for (auto i = x.begin(), j = y.begin(); i != x.end() && j != y.end();) {
    const Extent both{std::max(i->start, j->start), std::min(i->end, j->end)};
    if (both.start < both.end) common.push_back(both);
    ++(i->end < j->end ? i : j);
  }
  return common;
}

Extents difference(const Extents& x, const Extent& removed) {
  return intersection(x, {{0, removed.start}, {removed.end, ~std::uint64_t{0}}});
}

void Touched::add(Touch touch, Extents more) {
  const std::scoped_lock lock(mutex_);
  Extents &extents = extents_[static_cast<int>(touch)], all;
  if (extents.empty()) return extents.swap(more);
  std::ranges::merge(extents, more, std::back_inserter(all));
  extents.clear();
  for (const Extent& extent : all) append_extent(extents, extent);
}

TouchLog::~TouchLog() {
  for (const Bitmap& bitmap : bitmaps_) bitmap.to->add(bitmap.touch, bitmap.extents());
}

inline void TouchLog::Bitmap::set(std::uint64_t word, std::uint64_t bits) {
  words[word] |= bits;
  first = std::min(first, word);
  last = std::max(last, word);
}

template <class Offset>
void TouchLog::Bitmap::add(const LaneRow<Offset>& row) {
  if (row.lanes == 0 || row.size == 0) return;
  // Neighbouring lanes mostly fall into one word, whose bits gather here.
  std::uint64_t word = row.offsets[lowest_lane(row.lanes)] / 64, bits = 0;
  const std::uint64_t size = row.size, ones = low_ones(std::min<std::uint64_t>(size, 64));
  for_each_lane(row.lanes, [&](std::uint32_t lane) {
    const std::uint64_t offset = row.offsets[lane];
    if (offset % 64 + size > 64) return add(Lines{offset, size});
    if (offset / 64 != word) set(std::exchange(word, offset / 64), std::exchange(bits, 0));
    bits |= ones << (offset % 64);
  });
  set(word, bits);
}
template void TouchLog::Bitmap::add(const LaneRow<std::uint32_t>&);
template void TouchLog::Bitmap::add(const LaneRow<std::uint64_t>&);

void TouchLog::Bitmap::add(const Lines& lines) {
  for (std::uint32_t line = 0; line < lines.count; ++line) {
    const std::uint64_t start = lines.offset + line * lines.pitch, end = start + lines.size;
    for (std::uint64_t at = start, count = 0; at < end; at += count) {
      count = std::min(end - at, 64 - at % 64);
      set(at / 64, low_ones(count) << (at % 64));
    }
  }
}

Extents TouchLog::Bitmap::extents() const {
  Extents all;
  for (std::uint64_t word = first; word <= last; ++word) {
    for (std::uint64_t bits = words[word]; bits != 0;) {
      const int start = std::countr_zero(bits), end = start + std::countr_one(bits >> start);
      append_extent(all, {64 * word + start, 64 * word + end});
      bits &= ~low_ones(end);
    }
  }
  return all;
}

}  // namespace coopref
