// What each thread of a cluster knows, and how its fences, waits and signals change that.
#pragma once

#include <map>

#include "emulator/ptx/checks/by_lanes.h"
#include "emulator/ptx/checks/knowledge.h"

namespace coopref::ptx {

/// Some lanes of a warp. Warps are numbered through the cluster, block after block.
struct Threads {
  std::uint32_t warp;
  simt::Mask lanes;
};

/// The semantics and the scope of an access or a fence.
struct Order {
  bool strong = false;  // atomic, volatile or relaxed, at least
  bool acquires = false, releases = false;
  bool wide = true;  // the scope is more than the block
};

/// One of the actors of a block.
struct Source {
  Actor actor;
  std::uint32_t block;  // in the whole grid
  std::uint32_t unit;   // its warp, warpgroup or mbarrier, within the block

  auto operator<=>(const Source&) const = default;
};

class Causality {
 public:
  Causality(std::uint32_t threads_in_block, std::uint32_t blocks);

  void begin(std::uint32_t cluster);
  /// The time of the accesses from now until the next release.
  Time now() const { return now_; }
  Time tick() { return now_++; }
  std::uint32_t warps_in_block() const { return shape_.subgroups(); }
  Source source(Actor actor, std::uint32_t warp) const {
    return {actor, first_block_ + warp / warps_in_block(), warp % warps_in_block()};
  }

  // Clocks. Threads and their copies have a time for each lane; the other actors have one time.
  races::Clock clock(const Source& source, simt::Mask lanes, Time time) const;
  races::Clock clock(const Source& source, Time time) const;
  Time time_of(const races::Clock& clock, const Source& source,
               std::uint32_t lane = Agent::all) const;

  const ByLanes<Knowledge>& known(std::uint32_t warp) const { return warps_[warp].known; }

  // What a signal of these threads offers to those who see it.
  Knowledge release(const Threads& who);
  /// One without release semantics passes on what their last release fence covered.
  Knowledge relaxed(const Threads& who, bool wide) const;
  /// Even a relaxed arrival shows that they have come this far.
  Knowledge progress(const Threads& who);

  void acquire(const Threads& who, const Knowledge& offered);
  /// The same where `offered` holds all that they know.
  void replace(const Threads& who, const Knowledge& offered);
  /// They see a signal without acquire semantics, so their next fence takes the offer.
  void observe(const Threads& who, const Knowledge& offered, bool wide);
  void fence(const Threads& who, const Order& order);
  void proxy_fence(const Threads& who, Knowledge::Claim claim);
  /// An acquire of the tensormap proxy covers one map, for one block.
  void acquire_map(const Threads& who, Bits address);
  /// When the last one was that a thread knows of, or 0.
  Time map_acquired(std::uint32_t warp, std::uint32_t lane, Bits address) const;
  /// What had been released when a map was acquired at that time, as the claim `fenced_map`.
  const Knowledge& released_before(Time acquired) const { return map_releases_.at(acquired); }

  // Groups of asynchronous copies. `bulk_read` and `bulk_write` share theirs.
  void commit_group(const Threads& who, Actor actor);
  /// Waiting for the writes of bulk copies covers their reads.
  void wait_for_groups(const Threads& who, Actor actor, std::uint32_t pending);
  /// The time up to which a thread has waited for its own copies.
  Time waited(std::uint32_t warp, std::uint32_t lane, Actor actor) const;

 private:
  /// Index 0 is for the scope of the block, and 1 for wider ones.
  struct Fences {
    std::array<Knowledge, 2> released, observed;
    bool operator==(const Fences&) const = default;
  };
  /// By Actor.
  struct Groups {
    std::array<std::vector<Time>, 3> committed;
    std::array<Time, 4> waited{};
    bool operator==(const Groups&) const = default;
  };
  struct MapState {
    std::uint32_t unit;
    Time acquired = 0;  // by the last fence that took up a new release
  };
  struct WarpState {
    ByLanes<Knowledge> known;
    ByLanes<Fences> fences;
    ByLanes<Groups> groups;
  };

  /// What they know of their own accesses.
  races::Clock own(const Threads& who, const races::Clock& known);

  WorkgroupShape shape_;
  std::vector<WarpState> warps_;
  std::map<Bits, MapState> maps_;  // by address
  std::map<Time, Knowledge> map_releases_;
  std::uint32_t first_block_ = 0;
  Time now_ = 1;
};

}  // namespace coopref::ptx
