// Finds the races between the workgroups of a dispatch in which nothing orders workgroups.
#pragma once

#include <mutex>
#include <unordered_map>

#include "emulator/memory/history.h"

namespace coopref::races {

/// There any conflict between two workgroups is a race, so it is enough to know which workgroup
/// touched a byte, and how. Threads may use it at once.
class Footprints {
 public:
  explicit Footprints(std::uint32_t workgroups);

  /// A small number that stands for a site in a cell, or 0 if they have run out.
  std::uint32_t slot_of(std::uint32_t site);
  /// As History::touch.
  void touch(const Record& record, std::uint32_t slot, std::uint32_t lane, std::uint64_t location,
             std::uint64_t size, RaceList& races);

 private:
  /// A cell is 0, or names the first workgroup and its site. This bit says that others followed.
  static constexpr ShadowPage::Cell several = 1U << 31;

  struct Page {
    ShadowPage shadow;
    std::array<std::uint16_t, ShadowPage::roles> touched{};  // bytes
  };
  struct alignas(64) Shard {
    std::mutex mutex;
    std::unordered_map<std::uint64_t, Page> pages;
  };

  std::uint32_t slots_;
  std::mutex sites_mutex_;
  std::vector<std::uint32_t> sites_{0};  // by slot
  std::array<Shard, 32> shards_;
};

}  // namespace coopref::races
