// Finds conflicting accesses to one memory that no barrier orders, byte by byte.
#pragma once

#include <optional>
#include <vector>

#include "emulator/matrix/context.h"

namespace coopref {

class RaceDetector {
 public:
  using AccessId = std::uint32_t;

  struct Conflict {
    std::uint64_t offset;
    AccessId id;
    Access access;
    bool wrote;
  };

  explicit RaceDetector(std::size_t size) : cells_(size) {}

  AccessId begin(const Access& access);

  /// Each records the access and returns its widest conflict, so that allowing races within a
  /// subgroup hides no other. A write conflicts with itself where it covers a byte twice.
  std::optional<Conflict> read(AccessId id, std::uint64_t offset, std::uint64_t size);
  std::optional<Conflict> write(AccessId id, std::uint64_t offset, std::uint64_t size);

 private:
  static constexpr AccessId none = 0;

  /// Two reads stand for all. A write that is ordered after the latest read, and after the
  /// unordered read whose agent lies farthest from that one's, is ordered after every read.
  struct Cell {
    AccessId write = none, latest_read = none, farthest_read = none;
    bool operator==(const Cell&) const = default;
  };

  int distance(AccessId earlier, AccessId later) const;
  template <class Update>
  std::optional<Conflict> visit(AccessId id, std::uint64_t offset, std::uint64_t size,
                                Update update);

  std::vector<Access> accesses_{1};  // by AccessId
  std::vector<Cell> cells_;
};

}  // namespace coopref
