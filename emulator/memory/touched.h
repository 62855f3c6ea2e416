// Which bytes of a memory a dispatch has touched. A driver compares those of its commands.
#pragma once

#include <mutex>
#include <vector>

#include "emulator/memory/access.h"
#include "emulator/memory/zeroed.h"

namespace coopref {

/// The bytes from `start` up to `end`.
struct Extent {
  std::uint64_t start, end;

  auto operator<=>(const Extent&) const = default;
};
/// They are in order, and no two meet.
using Extents = std::vector<Extent>;

Extents intersection(const Extents& x, const Extents& y);
Extents difference(const Extents& x, const Extent& removed);

/// An atomic that changes nothing is a read.
enum class Touch : std::uint8_t { read, write, atomic };

/// It is complete once the dispatch has ended.
class Touched {
 public:
  const Extents& by(Touch touch) const { return extents_[static_cast<int>(touch)]; }
  /// Threads may call this at once.
  void add(Touch touch, Extents more);

 private:
  std::mutex mutex_;
  std::array<Extents, 3> extents_;
};

/// What one thread touches, with a bit for each byte. It hands that over when it is destroyed.
class TouchLog {
 public:
  TouchLog() = default;
  TouchLog(const TouchLog&) = delete;
  ~TouchLog();

  /// `size` is that of the memory, and `bytes` is a row or lines.
  template <class Place>
  void add(Touched& to, std::uint64_t size, Touch touch, const Place& bytes) {
    for (Bitmap& bitmap : bitmaps_) {
      if (bitmap.to == &to && bitmap.touch == touch) return bitmap.add(bytes);
    }
    bitmaps_.push_back({&to, touch, make_zeroed<std::uint64_t>(size / 64 + 1)});
    bitmaps_.back().add(bytes);
  }

 private:
  struct Bitmap {
    template <class Offset>
    void add(const LaneRow<Offset>& row);
    void add(const Lines& lines);
    void set(std::uint64_t word, std::uint64_t bits);
    Extents extents() const;

    Touched* to;
    Touch touch;
    Zeroed<std::uint64_t> words;
    std::uint64_t first = ~std::uint64_t{0}, last = 0;  // of the words that have bits
  };

  std::vector<Bitmap> bitmaps_;
};

}  // namespace coopref
