// Finds the races between the workgroups of a dispatch in which nothing orders workgroups.
#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "emulator/memory/history.h"

namespace coopref::races {

/// There any conflict between two workgroups is a race, so it is enough to know which workgroup
/// touched a byte, and how. Copies share their state, and each thread needs its own.
class Footprints {
 public:
  explicit Footprints(std::uint32_t workgroups);

  /// As History::touch.
  void touch(const Record& record, const Runs& runs, RaceList& races);

 private:
  /// It is 0, or names the first workgroup and the slot of its site.
  using Cell = ShadowPage::Cell;
  static constexpr Cell several = 1U << 31;  // other workgroups followed

  struct Page {
    std::atomic_flag busy;
    std::array<std::uint16_t, ShadowPage::roles> touched{};  // bytes
    ShadowPage shadow;
  };
  struct alignas(64) Shard {
    std::mutex mutex;
    std::unordered_map<std::uint64_t, Page> pages;
  };
  struct Shared {
    std::array<Shard, 16> shards;
    std::mutex sites_mutex;
    std::vector<std::uint32_t> sites{0};  // by slot; slot 0 serves when they have run out
  };

  Page& page(std::uint64_t number);
  std::uint32_t slot_of(std::uint32_t site);
  void report(const Record& record, const Runs& runs, const Run& run, const Run& contested,
              std::uint32_t rival_role, Cell rival, RaceList& races) const;

  std::uint32_t slots_;
  std::shared_ptr<Shared> shared_;
  // Both go by a hash.
  std::array<std::pair<std::uint64_t, Page*>, 256> recent_pages_{};
  std::array<std::pair<std::uint32_t, std::uint32_t>, 64> recent_slots_{};
};

}  // namespace coopref::races
