// Which events of a launch a thread knows to be over, in the sense of PTX's causality order.
#pragma once

#include "emulator/memory/clock.h"

namespace coopref::ptx {

using races::Time;

/// Who accesses memory. Each block has its own of these, and each counts its own time.
enum class Actor : std::uint8_t {
  thread,
  copy,        // a thread's cp.async operations
  bulk_read,   // its bulk copies that complete in groups, as they read
  bulk_write,  // and as they write
  wgmma,       // a warpgroup's multiplications
  mbarrier,    // the copies that complete on one mbarrier; their time is its phase
  tensor_map,  // no accesses: the fences that acquire one tensor map
};

/// A vector clock for each of a few claims. They are passed on together.
struct Knowledge {
  enum Claim : std::uint8_t {
    /// These accesses happen before: a release and an acquire lie between.
    ordered,
    /// These have come so far, which any signal to a barrier or an mbarrier proves. That is enough
    /// for loads, for wgmma and for the phases of an mbarrier.
    reached,
    /// These accesses happen before a proxy fence, which happens before.
    fenced_shared,
    fenced_global,
    fenced_map,  // by a release of the tensormap proxy
  };

  std::array<races::Clock, 5> clocks;

  races::Clock& operator[](Claim claim) { return clocks[claim]; }
  const races::Clock& operator[](Claim claim) const { return clocks[claim]; }
  Knowledge& operator|=(const Knowledge& other) {
    for (std::size_t i = 0; i < clocks.size(); ++i) {
      if (!other.clocks[i].empty()) clocks[i] |= other.clocks[i];
    }
    return *this;
  }
  /// What is left of it when it is passed on without a release.
  Knowledge progress() const {
    Knowledge left;
    (left[reached] = clocks[reached]) |= clocks[ordered];
    return left;
  }
  bool empty() const { return std::ranges::all_of(clocks, &races::Clock::empty); }
  bool operator==(const Knowledge&) const = default;
};

}  // namespace coopref::ptx
