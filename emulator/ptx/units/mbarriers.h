// Barriers in shared memory, which count arrivals and bytes (ISA 9.7.13.15).
#pragma once

#include "emulator/ptx/units/places.h"

namespace coopref::ptx {

/// An mbarrier, as some threads use it in one instruction.
class MbarrierUse {
 public:
  /// Ends the run if there is no valid mbarrier. What a copy does to it counts as a load, which is
  /// over for all who see the phase end.
  MbarrierUse(Warp& w, Mask lanes, const Location& at, Role role);

  Mbarrier& barrier;

  /// What a copy does that completes on this barrier. It needs checks.
  Event copy_event(Role role, Proxy proxy) const;
  /// The copy has moved its bytes. That publishes them, and nothing else of its thread.
  void complete_copy(std::int64_t bytes);

  void offer(const Knowledge& knowledge) { barrier.offered |= knowledge; }
  /// Each may end the phase.
  void expect(std::int64_t bytes);
  void arrive(std::int64_t count);

 private:
  void check_phase();
  void end_phase_if_complete();
  [[noreturn]] void fail(std::string_view problem) const;

  Warp& w_;
  Threads who_;
  std::uint64_t offset_;
};

inline constexpr Extent mbarrier_extent{8, 8, true};

}  // namespace coopref::ptx
