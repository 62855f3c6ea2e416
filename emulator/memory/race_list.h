// The races that one call of the detector finds.
#pragma once

#include <functional>
#include <vector>

#include "emulator/memory/race.h"

namespace coopref::races {

class RaceList {
 public:
  /// Whether the store at hand leaves these bytes as they are. It is asked only about a race.
  using KeepsValue =
      std::function<bool(std::uint32_t lane, std::uint64_t offset, std::uint64_t size)>;

  /// `first_location` is that of offset 0. `keeps_value` may be null.
  void begin(std::uint64_t first_location, const KeepsValue* keeps_value = nullptr) {
    races_.clear();
    first_location_ = first_location;
    keeps_value_ = keeps_value;
  }

  /// The race's `offset` is still a location, and `size` bytes from there on are contested.
  void add(Race race, std::uint64_t size, bool of_plain_stores) {
    using enum Race::Cause;
    race.offset -= first_location_;
    if (of_plain_stores && (race.cause == unordered || race.cause == not_visible) && keeps_value_ &&
        (*keeps_value_)(race.agent.lane, race.offset, size))
      race.cause = same_value;
    const auto alike = [&](const Race& other) {
      return other.cause == race.cause && other.distance == race.distance;
    };
    if (std::ranges::none_of(races_, alike)) races_.push_back(race);
  }

  Races races() const { return races_; }

 private:
  std::vector<Race> races_;
  std::uint64_t first_location_ = 0;
  const KeepsValue* keeps_value_ = nullptr;
};

}  // namespace coopref::races
