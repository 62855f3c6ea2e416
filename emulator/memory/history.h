// The accesses to each byte that a later one could still race with.
#pragma once

#include <deque>
#include <unordered_map>

#include "emulator/memory/ordering.h"
#include "emulator/memory/race_list.h"
#include "emulator/memory/runs.h"
#include "emulator/memory/shadow_page.h"

namespace coopref::races {

/// What the lanes of a subgroup do at one site and time. They share it.
struct Record {
  OrderedAccess act;  // its lane is `all` for a scope instance, and otherwise 0
  std::uint32_t site = 0, store = 0, tile = 0;  // as in Access
  std::uint8_t stripe = Runs::no_stripes;       // as in Runs

  bool operator==(const Record&) const = default;
};

/// Of one storage class.
class History {
 public:
  /// The number of a record, and in the low bits the lane that the stripe at location 0 would have.
  /// This is FastTrack's epoch (Flanagan and Freund, 2009).
  using Stamp = std::uint32_t;

  /// All agents lie in one instance of `scope`. `room` is how many records and nodes it may hold
  /// before it looks for some to drop.
  History(const MemoryUsage::Weakest& usage, Reach scope, std::size_t room);

  /// Checks these accesses, and then remembers them.
  void touch(const Record& record, const Runs& runs, const Ordering& ordering, RaceList& races);

  /// Whether it holds no write, so that no read can race.
  bool only_read() const { return only_read_; }
  /// Whether happens-before alone may fail to order accesses that are not private.
  bool weak() const { return weak_; }
  void clear();

 private:
  static constexpr int lane_bits = 7;
  static constexpr Stamp lane_mask = (1U << lane_bits) - 1;

  /// A cell holds a set of stamps: 0 for none, one stamp, or this bit and the number of a node.
  using Set = ShadowPage::Cell;
  static constexpr Set list_bit = 1U << 31;
  enum Role : std::uint8_t {
    stores,
    loads,
    atomics,
    /// Accesses whose own availability or visibility operation has carried an earlier store
    /// further.
    relays,
  };
  static constexpr Stamp inward_bit = 1U << 31;  // a relay of visibility, not of availability
  /// Lists are immutable and newest first, so neighbouring cells can share them.
  struct Node {
    Stamp stamp = 0;
    Set rest = 0;
    Stamp relayed = 0;  // in a list of relays: the store, and `inward_bit`

    Stamp store() const { return relayed & ~inward_bit; }
    bool operator==(const Node&) const = default;
  };

  struct Entry : Record {
    std::uint32_t compared_with = 0;  // the record before which `precedes` says that it lies
    bool precedes = false;            // in every pair of lanes
  };

  /// The access at hand, on bytes that share their history.
  struct Visit {
    Stamp stamp;
    const Ordering& ordering;
    RaceList& races;
    std::uint64_t location = 0, size = 0;
    ShadowPage::Cells sets{};
  };
  struct Outcome {
    bool same_agent = false;
    std::optional<Reach> race;  // its distance
  };

  using Pages = std::unordered_map<std::uint64_t, ShadowPage>;

  ShadowPage& page(std::uint64_t number);
  Pages::value_type& find_page(std::uint64_t number);
  std::uint32_t enter(const Record& record);
  Entry& entry(Stamp stamp) { return entries_[stamp >> lane_bits]; }
  OrderedAccess act_at(Stamp stamp, std::uint64_t location);
  bool same_lanes(Stamp x, Stamp y);
  Set push(Node node);
  template <class Predicate>
  void walk(Set set, Predicate goes_on);
  Set list_of(std::span<const Node> newest_first);

  bool touch_quickly(const Run& run, Stamp stamp, Role role);
  void touch_run(const Run& run, Visit& visit);
  void store(Visit& visit);
  void load_or_atomic(Visit& visit);
  Outcome compare(Stamp earlier, Visit& visit);
  Outcome compare_lanes(Stamp earlier, Visit& visit);
  bool hides(const OrderedAccess& store, const OrderedAccess& earlier, bool same_agent) const;
  void note_relay(Stamp earlier, Visit& visit);
  void withdraw_relays(Visit& visit);
  bool is_relayed(Stamp earlier, const OrderedAccess& later, std::uint64_t location,
                  const Visit& visit);
  void drop_repeats(std::vector<Node>& newest_first);
  void collect_garbage();

  MemoryUsage::Weakest usage_;
  Reach scope_;
  bool weak_;
  bool only_read_ = true, has_atomic_stores_ = false;
  std::size_t room_, room_of_pages_;

  std::vector<Entry> entries_{1};
  std::vector<Node> nodes_;
  std::vector<Node> kept_;
  std::array<std::uint32_t, 256> recent_entries_{};  // by a hash

  Pages pages_;
  std::deque<ShadowPage*> young_pages_;  // not yet coarsened, oldest first
  std::vector<Pages::node_type> spare_pages_;
  std::array<Pages::value_type*, 256> recent_pages_{};  // by a hash
};

}  // namespace coopref::races
