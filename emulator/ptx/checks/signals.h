// What the strong writes to each location offer to its readers (ISA 8.8, release patterns).
#pragma once

#include <unordered_map>

#include "emulator/memory/memory.h"
#include "emulator/ptx/checks/causality.h"

namespace coopref::ptx {

class Signals {
 public:
  explicit Signals(Causality& causality) : causality_(causality) {}

  void read(std::uint32_t warp, const Memory& memory, const LaneRow<std::uint64_t>& row,
            const Order& order);
  /// An atomic update passes on the earlier offers, and a store ends them.
  void write(std::uint32_t warp, const Memory& memory, const LaneRow<std::uint64_t>& row,
             const Order& order, bool updates);
  void clear(Storage storage);

 private:
  /// Neighbouring locations share theirs.
  struct Offer {
    Knowledge to_all, to_block;
    std::uint32_t block;  // of the last writer
  };
  using Offers = std::unordered_map<std::uint64_t, std::shared_ptr<const Offer>>;

  Causality& causality_;
  std::array<Offers, 2> offers_;  // by Storage
};

}  // namespace coopref::ptx
