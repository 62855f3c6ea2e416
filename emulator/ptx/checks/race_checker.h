// Finds the accesses of a cluster that nothing orders. docs/reference/ptx.md has the model.
#pragma once

#include <bitset>
#include <map>
#include <optional>

#include "emulator/memory/footprints.h"
#include "emulator/ptx/checks/access_history.h"
#include "emulator/ptx/checks/signals.h"
#include "emulator/simt/workgroup.h"

namespace coopref::ptx {

/// Each call comes before the bytes move.
class RaceChecker {
 public:
  /// If nothing can order clusters, `footprints` find the races between them. Without any, one
  /// Watch must see all clusters.
  RaceChecker(simt::Workgroup& workgroup, Context& context, std::uint32_t threads_in_block,
              std::uint32_t blocks, std::optional<races::Footprints> footprints);

  Causality causality;
  Signals signals{causality};

  void begin(std::uint32_t cluster);
  /// What these threads do now, or start now.
  Event event(const Threads& who, Role role, Actor actor = Actor::thread) const;

  /// Each lane makes an access of its own. `values` are the bytes that they store, lane by lane.
  void touch(const Event& event, const Memory& memory, const LaneRow<std::uint64_t>& row,
             const std::uint8_t* values = nullptr);
  /// The event's lanes make all these accesses together. For a wgmma, they may be those of several
  /// warps, from the event's on. `values` are the bytes of each run in turn.
  void touch(const Event& event, const Memory& memory, std::span<const std::uint64_t> offsets,
             std::uint32_t size, std::uint32_t warps = 1, const std::uint8_t* values = nullptr);

  /// The event uses a block's shared memory from outside its threads, so the block must be there.
  void visit(const Event& event, std::uint32_t rank);
  /// All threads have ended, and those of this block knew so much.
  void end_block(std::uint32_t rank, const Knowledge& known);

  /// As in "ld.shared at a.cu:7 (block (0,0,0), thread 33)".
  std::string describe(const Event& event, std::uint32_t lane = Agent::all) const;
  /// Whether a breach of this rule by the present instruction would be news.
  bool is_news(Rule rule);

 private:
  class Pass;

  bool has_told(Rule rule) const {
    return context_.site < told_.size() && told_[context_.site][fmt::underlying(rule)];
  }

  void touch_footprints(const Event& event, const Memory& memory,
                        const races::RaceList::KeepsValue& keeps_value);

  simt::Workgroup& workgroup_;
  Context& context_;
  std::array<AccessHistory, 2> ledgers_;  // by Storage
  std::uint64_t passes_ = 0;
  std::vector<std::pair<std::uint32_t, const Knowledge*>>
      viewers_;  // of a pass, with their warps, or `Agent::all`

  std::optional<races::Footprints> footprints_;
  races::Runs runs_;
  races::RaceList races_;

  /// The latest of each actor, by the rank of the block that it visits.
  std::map<std::tuple<std::uint32_t, Source, simt::Mask>, Event> visits_;
  std::vector<std::bitset<names(Rule{}).size()>> told_;  // by site
};

}  // namespace coopref::ptx
