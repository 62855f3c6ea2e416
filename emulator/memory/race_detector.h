// Finds the data races of the Vulkan memory model in a run. See docs/explanation/memory-model.md.
#pragma once

#include <memory>

#include "emulator/memory/memory.h"
#include "emulator/memory/race.h"

namespace coopref {

/// Watches one workgroup at a time, on one thread. Each call comes before the bytes move, and only
/// for bytes that lie within the memory.
///
/// Whether a run has a race does not depend on how its workgroups interleave, as long as its
/// atomics keep their order. Which access is blamed does. So a run on several threads that finds a
/// race should be rolled back, and run again on one.
class RaceDetector {
 public:
  /// The first detector of a dispatch. It sweeps its records once it has `room` of them.
  RaceDetector(const WorkgroupShape& shape, const MemoryUsage& usage, std::uint32_t workgroups,
               std::size_t room = 1U << 16);
  /// Another one of the same dispatch, for a workgroup that runs at the same time.
  RaceDetector sibling() const;

  RaceDetector(RaceDetector&&) noexcept;
  RaceDetector& operator=(RaceDetector&&) noexcept;
  ~RaceDetector();

  /// A detector starts in workgroup 0. Each workgroup may be begun once.
  void begin_workgroup(std::uint32_t workgroup);

  // `values` are the bytes about to be stored, packed by lane or by line, from lane or line 0 on.
  // Without them, no race counts as one of the same value.
  template <class Offset>
  Races read(const Memory& memory, const Access& access, const LaneRow<Offset>& row);
  template <class Offset>
  Races write(const Memory& memory, const Access& access, const LaneRow<Offset>& row,
              const std::uint8_t* values);
  Races read(const Memory& memory, const Access& access, const Lines& lines);
  Races write(const Memory& memory, const Access& access, const Lines& lines,
              const std::uint8_t* values);
  std::uint32_t new_store();

  /// A compare-and-exchange that fails is a load, with the semantics for that case.
  enum class Atomic : std::uint8_t { load, store, update };
  /// One invocation's. Atomics on one location must be told in the order in which they take effect.
  Races atomic(const Memory& memory, const Agent& agent, std::uint32_t site, std::uint64_t offset,
               std::uint32_t size, Atomic kind, const Semantics& semantics);

  void memory_barrier(std::uint32_t subgroup, LaneSet lanes, const Semantics& semantics);
  /// A control barrier at which these lanes of a subgroup meet.
  void control_barrier(std::uint32_t subgroup, LaneSet lanes, const Semantics& semantics);
  /// A control barrier at which the whole workgroup meets.
  void control_barrier(const Semantics& semantics);

 private:
  struct Dispatch;
  class Workgroup;

  explicit RaceDetector(std::shared_ptr<Dispatch> dispatch);

  std::unique_ptr<Workgroup> workgroup_;
};

}  // namespace coopref
