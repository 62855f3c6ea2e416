// The state that the warps of one block share.
#pragma once

#include <bitset>
#include <map>

#include "emulator/memory/memory.h"
#include "emulator/ptx/checks/event.h"

namespace coopref::ptx {

class Warp;

/// ISA 9.7.13.1. It counts whole warps.
struct NamedBarrier {
  std::uint32_t expected = 0;  // threads; 0 for all
  std::uint32_t arrived = 0;
  std::uint32_t counted_warps = 0;  // a bit for each
  /// By warp: the lanes that are here while others of their warp are not, and those that sleep.
  std::array<std::uint32_t, 32> early{}, waiting{};
  std::uint32_t voters = 0, ayes = 0;
  Knowledge offered;
};

/// ISA 9.7.13.15. Its eight bytes of shared memory hold only `mark`.
struct Mbarrier {
  static constexpr Bits mark = 0x726569727261626D;
  static constexpr std::int64_t most = (1 << 20) - 1;

  Source source;
  std::int64_t expected = 0, pending = 0, bytes = 0;
  std::uint32_t phase = 0;
  /// The time of the present phase. It goes on when the barrier is initialized again.
  Time time = 0;

  Knowledge offered, completed;
  std::vector<Event> waits;  // that have seen the last phase end
  bool has_copy = false;     // one that completes in the present phase
  /// The warps of the block whose next test finds the last phase's copies still in flight.
  std::bitset<32> early;
};

struct Block {
  std::uint32_t rank;
  Memory shared, local;
  std::span<Warp> warps;

  std::array<NamedBarrier, 16> barriers{};
  std::map<std::uint32_t, Mbarrier> mbarriers;  // by offset
  Knowledge ended;                              // what the threads that have ended knew
};

}  // namespace coopref::ptx
