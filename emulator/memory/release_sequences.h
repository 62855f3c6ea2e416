// What the atomic writes to each location offer to the atomics that read them.
#pragma once

#include <set>

#include "emulator/memory/ordering.h"

namespace coopref::races {

/// Of one storage class. Only locations to which something has been released have an entry.
class ReleaseSequences {
 public:
  /// No atomic has a scope below `narrowest`.
  explicit ReleaseSequences(Reach narrowest) : narrowest_(narrowest) {}

  bool empty() const { return locations_.empty(); }
  void clear() { locations_.clear(); }

  void read(std::uint64_t location, const OrderedAccess& atomic, const Semantics& semantics,
            Ordering& ordering) const;
  /// An update continues the sequences that it is mutually ordered with, and a store ends them.
  void write(std::uint64_t location, std::uint32_t size, const OrderedAccess& atomic,
             const Semantics& semantics, Ordering& ordering);
  /// A plain store is in no modification order, so it ends no sequence; but it is read next.
  void overwrite(std::uint64_t location, std::uint64_t size);
  /// Keeps a location that all workgroups update from growing with their number.
  void forget_ended(std::uint64_t location, const std::multiset<std::uint32_t>& running);

 private:
  struct Writer {
    Agent agent;
    Reach scope;

    bool is_mutual(const Writer& other) const {
      return common_reach(agent, other.agent) <= std::min(scope, other.scope);
    }
  };
  /// The sequences of writers that no atomic can tell apart.
  struct Sequence {
    Writer head;
    Offers offers;
  };
  struct Location {
    std::uint32_t size = 0;
    std::optional<Writer> last;  // unless that was a plain store
    std::vector<Sequence> sequences;
  };

  Offers& offers_of(std::vector<Sequence>& sequences, const Writer& head) const;

  Reach narrowest_;
  std::map<std::uint64_t, Location> locations_;
};

}  // namespace coopref::races
