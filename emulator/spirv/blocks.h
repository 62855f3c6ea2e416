// The blocks of a function, in structured order, and where their paths join.
#pragma once

#include <unordered_map>

#include "emulator/spirv/builder.h"

namespace coopref::spirv {

/// A block's rank is its place in structured order.
struct Block {
  Id id = 0;
  std::span<const Instruction> body;  // after the label, with the terminator
  std::vector<const Instruction*> phis;
  std::vector<Id> successors;
  Id merge = 0, continue_target = 0;
  int entries = 0;  // edges to it from earlier blocks that can be reached
  std::size_t rank = 0;
  std::size_t join = 0;  // the rank of the first block that all paths from this one reach
  bool is_join = false;
  bool is_repeated = false;  // an edge leads back to it
};

class Blocks {
 public:
  Blocks(const Builder& builder, Id function);

  /// This is also the rank of the function's exit.
  std::size_t size() const { return order_.size(); }
  const Block& named(Id id) const { return blocks_.at(id); }
  const Block& at_rank(std::size_t rank) const { return named(order_[rank]); }

 private:
  void find_blocks(const Builder& builder, const Instruction& header);
  void order_blocks();
  void find_joins();

  std::unordered_map<Id, Block> blocks_;
  std::vector<Id> order_;
  Id entry_ = 0;
};

/// A switch's cases: each value and its target.
std::vector<std::pair<Bits, Id>> cases(const Builder& builder, const Instruction& in);
/// What a phi takes from a predecessor.
Id incoming(const Instruction& phi, Id from);

}  // namespace coopref::spirv
