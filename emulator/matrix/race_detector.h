// Finds conflicting accesses to one memory that no barrier orders, byte by byte.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "emulator/matrix/context.h"

namespace coopref {

class RaceDetector {
 public:
  /// The number of a record, and in the low bits a lane: a subgroup's lanes share their record.
  using AccessId = std::uint32_t;
  static constexpr AccessId none = 0;

  enum class Kind : std::uint8_t { read, write, atomic_read, atomic_write };
  enum class Distance : std::uint8_t {
    ordered,
    ordered_but_private,
    in_subgroup,
    in_workgroup,
    across_workgroups,
  };

  struct Conflict {
    std::uint64_t offset;
    Access access;
    bool wrote;
    Distance distance;
    bool with_itself;  // one collective write covers a byte twice
  };

  explicit RaceDetector(std::size_t size) : pages_((size + page_size - 1) / page_size) {}

  /// The id is good until the next call.
  AccessId begin(const Access& access, Kind kind);

  /// Records the access as made by `lane`, and returns its widest conflict, so that allowing races
  /// within a subgroup hides no other.
  std::optional<Conflict> touch(AccessId id, std::uint32_t lane, std::uint64_t offset,
                                std::uint64_t size);

 private:
  static constexpr int lane_bits = 7;
  static constexpr AccessId lane_mask = (1U << lane_bits) - 1;  // also stands for Agent::all
  static constexpr std::uint32_t page_size = 2048;

  struct Record {
    Access access;
    Kind kind = Kind::read;
    bool operator==(const Record&) const = default;
  };

  /// Two reads stand for all. A write that is ordered after the latest read, and after the
  /// unordered read whose agent lies farthest from that one's, is ordered after every read.
  /// Atomics are kept with the reads, since they too may be many and unordered.
  enum Role : std::uint8_t { last_write, latest_read, farthest_read };
  using History = std::array<AccessId, 3>;  // by Role

  /// To save room, a page keeps one history for as many bytes as all its accesses are aligned to,
  /// and has no array for a role that no access has played.
  struct Page {
    int granule_shift = 4;
    std::array<std::vector<AccessId>, 3> roles;

    void refine(int shift);
    History at(std::size_t granule) const;
    void fill(Role role, std::size_t first, std::size_t end, AccessId id);
  };

  Access access_of(AccessId id) const;
  Distance distance(AccessId earlier, AccessId later) const;
  void forget_unused_records();

  std::vector<Page> pages_;
  std::vector<Record> records_{1};
  std::array<std::uint32_t, 64> recent_{};  // records that may serve again, by a hash
  std::size_t record_limit_ = std::size_t{1} << 18;
};

}  // namespace coopref
