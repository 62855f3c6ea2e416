// What an invocation knows about the accesses of others: what a release gives and an acquire takes.
#pragma once

#include <compare>

#include "emulator/memory/clock.h"

namespace coopref::races {

/// One instance of a scope, or its memory domain.
struct Domain {
  Reach level = Reach::device;
  std::uint32_t workgroup = 0, subgroup = 0;

  /// The domain of an invocation is never told to another, so it needs no lane.
  static Domain around(const Agent& agent, Reach level) {
    return {level, level < Reach::device ? agent.workgroup : 0,
            level < Reach::workgroup ? agent.subgroup : 0};
  }
  auto operator<=>(const Domain&) const = default;
};

/// Something that holds for the accesses to one storage class which a clock covers.
struct Fact {
  enum class Claim : std::uint8_t {
    happened,  // they happen before
    present,   // those that are stores with `store_reach` have arrived in `domain`
  };

  struct Key {
    Storage storage;
    /// Happens-before is a relation for each storage class. A fact travels along one of them, so
    /// only operations that name its carrier pass it on, or can use it. It differs from `storage`
    /// only for atomics whose semantics name the other class.
    Storage carrier;
    Claim claim = Claim::happened;
    Reach store_reach = Reach::device;
    Domain domain;

    auto operator<=>(const Key&) const = default;
  };

  Key key;
  Clock clock;
  /// It also covers its holder up to this time. So lanes that have done the same can share it.
  Time own = 0;

  bool operator==(const Fact&) const = default;
};

class Knowledge {
 public:
  bool empty() const { return facts_.empty(); }
  auto begin() const { return facts_.begin(); }
  auto end() const { return facts_.end(); }
  const Fact* find(const Fact::Key& key) const {
    const auto fact = std::ranges::find(facts_, key, &Fact::key);
    return fact == facts_.end() ? nullptr : &*fact;
  }

  void add(const Fact& fact);
  /// Adds the facts that these storage classes carry.
  void add(const Knowledge& other, Storages carriers = all_storages);
  /// Adds what these lanes of a subgroup each know, in a form that others can use.
  void add_from(const Knowledge& other, const WorkgroupShape& shape, const Agent& subgroup,
                LaneSet lanes);

  template <class Predicate>
  void forget(Predicate unwanted) {
    std::erase_if(facts_, [&](const Fact& fact) { return unwanted(fact.key); });
  }
  void clear() { facts_.clear(); }
  bool operator==(const Knowledge&) const = default;

 private:
  std::vector<Fact> facts_;  // sorted by key
};

}  // namespace coopref::races
