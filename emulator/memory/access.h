// The words of the Vulkan memory model: who accesses memory, and with which guarantees.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string>

#include "emulator/support/names.h"

namespace coopref {

enum class Storage : std::uint8_t { buffer, shared };
constexpr auto names(Storage) { return name_list("buffer", "shared"); }

/// A set of storage classes, with one bit for each.
using Storages = std::uint8_t;
constexpr Storages storage_bit(Storage storage) { return storage == Storage::buffer ? 1 : 2; }
constexpr Storages all_storages = 3;

/// A set of the lanes of one subgroup, with one bit for each.
__extension__ using LaneSet = unsigned __int128;

constexpr LaneSet lanes_below(std::uint32_t count) {
  return count >= 128 ? ~LaneSet{0} : (LaneSet{1} << count) - 1;
}

constexpr std::uint32_t lowest_lane(LaneSet lanes) {
  const auto low = static_cast<std::uint64_t>(lanes);
  return low != 0 ? std::countr_zero(low)
                  : 64 + std::countr_zero(static_cast<std::uint64_t>(lanes >> 64));
}

constexpr LaneSet only_lane(std::uint32_t lane) { return LaneSet{1} << lane; }

template <class Visit>
constexpr void for_each_lane(LaneSet lanes, Visit visit) {
  for (std::uint32_t first = 0; lanes != 0; first += 64, lanes >>= 64) {
    for (auto half = static_cast<std::uint64_t>(lanes); half != 0; half &= half - 1)
      visit(first + std::countr_zero(half));
  }
}

/// An invocation, or a scope instance, whose accesses any of its invocations may make.
struct Agent {
  static constexpr std::uint32_t all = ~0U;

  std::uint32_t workgroup = 0;
  std::uint32_t subgroup = all;
  std::uint32_t lane = all;

  bool operator==(const Agent&) const = default;
};
std::string format_as(const Agent& agent);

/// A memory scope, or the memory domain that is its dual. A dispatch runs in one queue family, so
/// `device` stands for that scope too.
enum class Reach : std::uint8_t { invocation, subgroup, workgroup, device };
constexpr auto names(Reach) { return name_list("invocation", "subgroup", "workgroup", "device"); }

/// The narrowest scope that is sure to hold both.
constexpr Reach common_reach(const Agent& x, const Agent& y) {
  if (x.workgroup != y.workgroup) return Reach::device;
  if (x.subgroup != y.subgroup || x.subgroup == Agent::all) return Reach::workgroup;
  return x.lane != y.lane || x.lane == Agent::all ? Reach::subgroup : Reach::invocation;
}

/// The memory operands of a load or a store. The default is that of a `coherent` variable.
struct Coherence {
  bool is_private = false;      // it lacks NonPrivatePointer
  Reach reach = Reach::device;  // of MakePointerAvailable or MakePointerVisible; else `invocation`

  bool operator==(const Coherence&) const = default;
};

/// The memory scope and the memory semantics of an atomic or a barrier.
struct Semantics {
  Reach scope = Reach::device;
  Storages storages = 0;
  bool acquire = false, release = false;
  bool make_available = false, make_visible = false;
};

/// The numbers of one workgroup's invocations. The last subgroup may be incomplete.
struct WorkgroupShape {
  std::uint32_t invocations = 1, subgroup_size = 1;

  std::uint32_t subgroups() const { return (invocations + subgroup_size - 1) / subgroup_size; }
  LaneSet lanes_of(std::uint32_t subgroup) const {
    return lanes_below(std::min(subgroup_size, invocations - subgroup * subgroup_size));
  }
};

/// What a program's instructions can do, which tells the race detector what it may forget. Each
/// access and each barrier must be noted before the program runs.
struct MemoryUsage {
  /// The weakest guarantees of the accesses to one storage class.
  struct Weakest {
    bool is_private = false;
    Reach available = Reach::device, visible = Reach::device;  // of those that are not private
    Reach atomic = Reach::device;
    std::uint8_t reaches = 0;       // a bit for each Reach that an access has
    Storages atomic_semantics = 0;  // what the semantics of its atomics name
    bool has_atomics = false;
  };

  /// The program predates the Vulkan memory model. There a memory barrier completes the accesses
  /// before it, and any control barrier or atomic then passes that on: GLSL 4.60, 8.16 and 8.17.
  bool glsl450 = false;
  std::array<Weakest, 2> weakest;  // by Storage
  bool releases_to_device = false;

  void note_load(Storage storage, const Coherence& coherence);
  void note_store(Storage storage, const Coherence& coherence);
  void note_atomic(Storage storage, const Semantics& semantics);
  void note_barrier(const Semantics& semantics);

  const Weakest& of(Storage storage) const { return weakest[static_cast<int>(storage)]; }
  /// Whether an access of one workgroup can happen before another workgroup's.
  bool orders_workgroups() const { return releases_to_device && of(Storage::buffer).has_atomics; }
};

/// One access by each of some lanes of a subgroup. `Offset` has 32 or 64 bits.
template <class Offset>
struct LaneRow {
  LaneSet lanes;
  const Offset* offsets;  // by lane, in bytes; those of other lanes may be read, but mean nothing
  std::uint32_t size;     // of each access
};

/// Equally long runs of bytes at equal distances, such as the lines of a matrix.
struct Lines {
  std::uint64_t offset, size;
  std::uint64_t pitch = 0;
  std::uint32_t count = 1;
};

}  // namespace coopref
