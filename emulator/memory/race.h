// An access, and the finding that it races with an earlier one.
#pragma once

#include <span>

#include "emulator/memory/access.h"

namespace coopref {

/// What one instruction does to memory.
struct Access {
  /// In a row, the lane is left out. Otherwise it may be `all`, and so may the subgroup: then any
  /// invocation of that scope instance may make the access, as with a matrix.
  Agent agent;
  std::uint32_t site = 0;
  Coherence coherence;
  /// For a matrix store, a number from `RaceDetector::new_store`, by which it is seen to overlap
  /// itself.
  std::uint32_t store = 0;
  /// A matrix load may name its mapping of elements to addresses with a number other than 0. A
  /// store that gives the same number says that each element is computed from the one that was
  /// loaded from its address. No device can then store it first.
  std::uint32_t tile = 0;
};

struct Race {
  enum class Cause : std::uint8_t {
    unordered,       // neither access happens before the other
    not_visible,     // one does, but the write is not made available, or not made visible
    private_access,  // one does, but one of them is private
    same_value,      // unordered stores of one value
    overlap,         // one matrix store covers a byte twice
  };

  Cause cause;
  Reach distance;        // the narrowest scope that holds both agents
  std::uint64_t offset;  // of a byte that both touch
  Agent agent;           // of the later access
  bool writes;
  /// The earlier access. If it was another workgroup's, its subgroup and lane may be `all`. If
  /// workgroups took turns or ran at once, so may its workgroup, and the site then means nothing.
  Agent rival;
  std::uint32_t rival_site;
  bool rival_wrote;
};

/// The first race of each cause and distance. It is good until the detector's next call.
using Races = std::span<const Race>;

}  // namespace coopref
