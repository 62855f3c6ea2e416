// The bytes of one instruction, as few runs as it takes.
#pragma once

#include <vector>

#include "emulator/memory/access.h"

namespace coopref::races {

constexpr std::uint32_t highest_lane(LaneSet lanes) {
  const auto high = static_cast<std::uint64_t>(lanes >> 64);
  return high != 0 ? 127 - std::countl_zero(high)
                   : 63 - std::countl_zero(static_cast<std::uint64_t>(lanes));
}

struct Run {
  std::uint64_t location, size;
  std::uint32_t lane;  // of its first byte
};

struct Runs {
  static constexpr std::uint8_t no_stripes = 63;

  /// `base` is the location of offset 0.
  template <class Offset>
  void assign(std::uint64_t base, const LaneRow<Offset>& row);
  void assign(std::uint64_t base, const Lines& lines, std::uint32_t lane);
  /// Whether there are several, and all are the same bytes.
  bool coincide() const;

  std::vector<Run> all;
  /// Within a run, each stripe of 2^stripe bytes is the next lane's.
  std::uint8_t stripe = no_stripes;
};

}  // namespace coopref::races
