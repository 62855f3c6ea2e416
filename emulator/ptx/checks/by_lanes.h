// A value for each lane of a warp, where most lanes have the same.
#pragma once

#include <vector>

#include "emulator/simt/lanes.h"

namespace coopref::ptx {

template <class T>
class ByLanes {
 public:
  struct Part {
    simt::Mask lanes;
    T value;
  };

  void reset(simt::Mask lanes) { parts_.assign(1, {lanes, T()}); }
  const std::vector<Part>& parts() const { return parts_; }
  const T& of(std::uint32_t lane) const {
    const auto has = [&](const Part& part) { return simt::has_lane(part.lanes, lane); };
    return std::ranges::find_if(parts_, has)->value;
  }

  /// Calls `visit(value, some)` until it has covered the lanes.
  template <class Visit>
  void each(simt::Mask lanes, Visit visit) const {
    for (const Part& part : parts_) {
      if ((part.lanes & lanes) != 0) visit(part.value, part.lanes & lanes);
    }
  }

  /// The same, to change the values.
  template <class Change>
  void update(simt::Mask lanes, Change change) {
    for (std::size_t i = 0, count = parts_.size(); i < count; ++i) {
      const simt::Mask some = parts_[i].lanes & lanes;
      if (some == 0) continue;
      if (some != parts_[i].lanes) {
        parts_.push_back({parts_[i].lanes & ~some, parts_[i].value});
        parts_[i].lanes = some;
      }
      change(parts_[i].value, some);
    }
    for (std::size_t i = parts_.size(); i-- > 1;) {
      const auto equal = std::ranges::find(parts_, parts_[i].value, &Part::value);
      if (&*equal == &parts_[i]) continue;
      equal->lanes |= parts_[i].lanes;
      parts_.erase(parts_.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }

 private:
  std::vector<Part> parts_;
};

}  // namespace coopref::ptx
