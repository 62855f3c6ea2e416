// Happens-before, availability and visibility, as the invocations of one workgroup see them.
#pragma once

#include <map>

#include "emulator/memory/knowledge.h"
#include "emulator/memory/race.h"

namespace coopref::races {

/// An access, as far as its order matters.
struct OrderedAccess {
  Agent agent;
  Time time = 0;
  Storage storage = Storage::buffer;
  Storages carriers = 0;  // its storage class, and those of its semantics
  Coherence coherence;    // an atomic's reach is its scope
  bool reads = false, writes = false, atomic = false;

  bool operator==(const OrderedAccess&) const = default;
};

/// What releases have offered, to the acquires of each scope instance.
using Offers = std::map<Domain, Knowledge>;

class Ordering {
 public:
  /// The usage must outlive it. No release reaches beyond `widest`.
  Ordering(const WorkgroupShape& shape, const MemoryUsage& usage, Reach widest);

  const WorkgroupShape& shape() const { return shape_; }
  void begin_workgroup(std::uint32_t workgroup);
  std::uint32_t workgroup() const { return workgroup_; }
  /// It advances whenever an invocation's knowledge changes.
  Time now() const { return now_; }

  /// Why `earlier` is not location-ordered before `later`, which this workgroup is making now. For
  /// scope instances, that must hold for every pair of their invocations.
  std::optional<Race::Cause> gap(const OrderedAccess& earlier, const OrderedAccess& later) const;

  void memory_barrier(std::uint32_t subgroup, LaneSet lanes, const Semantics& semantics);
  /// The subgroup may be `all`. Returns the storage classes that it *fully orders*: every earlier
  /// access to them is ordered before every later one, and so can be forgotten.
  Storages control_barrier(std::uint32_t subgroup, LaneSet lanes, const Semantics& semantics);

  // An atomic is told as `read`, if it reads from a release sequence, then its access, then
  // `finish_atomic`, then `write`, if it writes and `has_offer`.
  void read(const Agent& agent, Storage storage, const Semantics& semantics, const Offers& offers);
  void finish_atomic(const Agent& agent, const Semantics& semantics);
  bool has_offer(const Agent& agent, Storage storage, const Semantics& semantics) const;
  void write(const Agent& agent, Storage storage, const Semantics& semantics, Offers& offers);

 private:
  /// A fence synchronizes through an atomic on a buffer, one on shared memory, or a control
  /// barrier.
  enum Route : std::uint8_t { by_buffer, by_shared, by_barrier, routes };
  /// For each route, and each scope from subgroup to device.
  using Channels = std::array<Knowledge, routes * 3>;
  static std::size_t channel(int route, Reach level) {
    return route * 3 + static_cast<int>(level) - 1;
  }

  /// Lanes of one subgroup that are in the same state. Most subgroups are one cohort.
  struct Cohort {
    LaneSet lanes = 0;
    Knowledge known;
    Channels released;  // by its fences
    Channels pending;   // received, for a later fence to acquire
  };

  template <class Change>
  void change(std::uint32_t subgroup, LaneSet lanes, Change apply);
  void regroup(std::uint32_t subgroup);
  const Cohort& cohort_of(const Agent& agent) const;

  std::optional<Race::Cause> gap(const OrderedAccess& earlier, const Agent& by,
                                 const OrderedAccess& later, const Agent& subgroup,
                                 const Knowledge& known) const;
  Storages fully_ordered_by(Reach scope, const Semantics& semantics) const;
  void forget(Storages fully_ordered);
  bool takes(int route, Storages storages) const;
  void release_fence(Cohort& cohort, const Agent& subgroup, const Semantics& semantics,
                     Storages fully_ordered) const;
  void release_known(Cohort& cohort, const Semantics& semantics) const;
  void acquire_fence(Cohort& cohort, const Agent& subgroup, const Semantics& semantics) const;
  void receive(Cohort& cohort, int route, Reach level, const Knowledge& offer) const;
  void note_release(Knowledge& known, const Agent& subgroup, const Semantics& semantics,
                    Storages fully_ordered) const;
  enum class Outward : bool { no, yes };
  void move_stores(Knowledge& known, const Agent& subgroup, const Semantics& semantics,
                   Storages fully_ordered, Outward outward) const;

  WorkgroupShape shape_;
  const MemoryUsage* usage_;
  Reach widest_;
  std::uint32_t workgroup_ = 0;
  Time now_ = 1;
  bool pristine_ = true;                      // every subgroup is one cohort that knows nothing
  std::vector<std::vector<Cohort>> cohorts_;  // by subgroup
};

}  // namespace coopref::races
