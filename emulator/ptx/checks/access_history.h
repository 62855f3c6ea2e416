// For each byte, the events that a later one could still race with.
#pragma once

#include <span>
#include <unordered_map>

#include "emulator/memory/shadow_page.h"
#include "emulator/ptx/checks/event.h"

namespace coopref::ptx {

class AccessHistory {
 public:
  /// The number of an entry, and in the low bits one of its lanes or `every_lane`.
  using Stamp = std::uint32_t;
  /// 0 for none, one stamp, or `list_bit` and the number of a node.
  using Set = std::uint32_t;
  /// By Role: the last store, and the other accesses since.
  using Cell = std::array<Set, 4>;

  /// It has one cell for as many bytes as all accesses to it are aligned to.
  struct Page {
    static constexpr std::uint32_t size = races::ShadowPage::size;

    int shift = std::countr_zero(size);
    std::vector<Cell> cells{1};

    std::span<Cell> cells_of(std::uint32_t first, std::uint32_t end) {
      if (((first | end) & ((1U << shift) - 1)) != 0) [[unlikely]]
        refine(std::countr_zero(first | end));
      return {cells.data() + (first >> shift), cells.data() + (end >> shift)};
    }
    void refine(int finer);
  };

  static Stamp stamp(std::uint32_t entry, std::uint32_t lane) {
    return entry << lane_bits | std::min(lane, every_lane);
  }
  static std::uint32_t entry_of(Stamp stamp) { return stamp >> lane_bits; }
  static std::uint32_t lane_of(Stamp stamp) {
    return (stamp & every_lane) != 0 ? Agent::all : stamp % every_lane;
  }

  /// Earlier numbers, stamps and sets lose their meaning, but for those in the pages.
  std::uint32_t enter(const Event& event);
  const Event& event(Stamp stamp) const { return entries_[entry_of(stamp)]; }
  /// By entry: room for what a user has last found out about it. It starts at 0.
  std::uint64_t* verdicts() { return verdicts_.data(); }
  Page& page(std::uint64_t number) {
    auto& [recent_number, recent] = recent_pages_[races::ShadowPage::hash(number)];
    if (!recent || recent_number != number) recent = &find_page(recent_number = number);
    return *recent;
  }

  // A set lists its newest stamp first.
  Stamp newest(Set set) const { return (set & list_bit) != 0 ? nodes_[set ^ list_bit].stamp : set; }
  Set older(Set set) const { return (set & list_bit) != 0 ? nodes_[set ^ list_bit].rest : 0; }
  Set with(Stamp stamp, Set rest) {
    if (rest == 0) return stamp;
    // Neighbouring cells share their lists.
    if (nodes_.empty() || nodes_.back().stamp != stamp || nodes_.back().rest != rest) {
      nodes_.push_back({stamp, rest});
    }
    return list_bit | (nodes_.size() - 1);
  }

  void clear();

  bool has_narrow_atomics = false;

 private:
  static constexpr std::uint32_t lane_bits = 6, every_lane = 32, list_bit = 1U << 31;
  static constexpr std::size_t least_room = 1U << 18;

  struct Node {
    Stamp stamp;
    Set rest;
  };
  using Pages = std::unordered_map<std::uint64_t, Page>;

  Page& find_page(std::uint64_t number);
  void collect_garbage();

  std::vector<Event> entries_{1};
  std::vector<std::uint64_t> verdicts_;
  std::vector<Node> nodes_;
  std::size_t room_ = least_room;                    // for both together
  std::array<std::uint32_t, 256> recent_entries_{};  // by site

  Pages pages_;
  std::vector<Pages::node_type> spare_pages_;
  std::array<std::pair<std::uint64_t, Page*>, 256> recent_pages_{};
};

}  // namespace coopref::ptx
