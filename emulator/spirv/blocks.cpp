#include "emulator/spirv/blocks.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace coopref::spirv {

Blocks::Blocks(const Builder& builder, Id function) {
  find_blocks(builder, builder.module.definition(function));
  order_blocks();
  find_joins();
}

void Blocks::find_blocks(const Builder& builder, const Instruction& header) {
  const Instruction* label = nullptr;
  for (const Instruction* in = &header; in->opcode != Op::OpFunctionEnd; ++in) {
    if (in->opcode == Op::OpLabel) label = in;
    if (!label) continue;
    if (entry_ == 0) entry_ = label->result;
    Block& block = blocks_[label->result];
    block.id = label->result;
    switch (in->opcode) {
      case Op::OpPhi:
        block.phis.push_back(in);
        break;
      case Op::OpLoopMerge:
        block.continue_target = (*in)[1];
        [[fallthrough]];
      case Op::OpSelectionMerge:
        block.merge = (*in)[0];
        break;
      case Op::OpBranch:
        block.successors = {(*in)[0]};
        break;
      case Op::OpBranchConditional:
        block.successors = {(*in)[1], (*in)[2]};
        break;
      case Op::OpSwitch:
        block.successors = {(*in)[1]};
        for (const auto& [value, target] : cases(builder, *in)) block.successors.push_back(target);
        break;
      default:
        break;
    }
    block.body = {label + 1, in + 1};
  }
}

/// Reverse post-order, in which a construct's blocks come before its continue target, and that
/// before its merge block.
void Blocks::order_blocks() {
  std::set<Id> seen;
  std::vector<std::pair<Id, bool>> stack = {{entry_, false}};  // with whether it is done
  while (!stack.empty()) {
    const auto [id, done] = stack.back();
    stack.pop_back();
    if (done) order_.push_back(id);
    if (id == 0 || !seen.insert(id).second) continue;
    const Block& block = blocks_[id];
    stack.emplace_back(id, true);
    for (const Id next : block.successors) stack.emplace_back(next, false);
    stack.emplace_back(block.continue_target, false);
    stack.emplace_back(block.merge, false);
  }
  std::ranges::reverse(order_);
  for (std::size_t rank = 0; rank < order_.size(); ++rank) blocks_[order_[rank]].rank = rank;
  blocks_[entry_].entries = 1;
  for (const Id id : order_) {
    const Block& block = blocks_[id];
    for (const Id next : block.successors) {
      if (blocks_[next].rank <= block.rank) blocks_[next].is_repeated = true;
      if (block.entries > 0 && blocks_[next].rank > block.rank) ++blocks_[next].entries;
    }
  }
}

/// Immediate post-dominators. A back edge counts as an edge to its loop's merge block, which
/// leaves no cycles. The rank after the last is the function's exit.
void Blocks::find_joins() {
  const std::size_t exit = order_.size();
  for (const Id id : order_ | std::views::reverse) {
    Block& block = blocks_[id];
    std::optional<std::size_t> join;
    for (const Id next : block.successors) {
      const Block& target = blocks_[next];
      std::size_t other = target.rank > block.rank ? target.rank
                          : target.merge != 0      ? blocks_[target.merge].rank
                                                   : exit;
      if (other <= block.rank) other = exit;
      if (!join) join = other;
      while (*join != other) {
        std::size_t& earlier = *join < other ? *join : other;
        earlier = blocks_[order_[earlier]].join;
      }
    }
    block.join = join.value_or(exit);
    if (block.successors.size() > 1 && block.join != exit) {
      blocks_[order_[block.join]].is_join = true;
    }
  }
}

std::vector<std::pair<Bits, Id>> cases(const Builder& builder, const Instruction& in) {
  const std::uint32_t width = builder.type(builder.module.definition(in[0]).type).width;
  const std::size_t words = width == 64 ? 2 : 1;
  std::vector<std::pair<Bits, Id>> all;
  for (std::size_t i = 2; i < in.operands.size(); i += words + 1) {
    const Bits value = in[i] | (words == 2 ? Bits{in[i + 1]} << 32 : 0);
    all.emplace_back(value & simt::first_lanes(width), in[i + words]);
  }
  return all;
}

Id incoming(const Instruction& phi, Id from) {
  for (std::size_t i = 0;; i += 2) {
    if (phi[i + 1] == from) return phi[i];
  }
}

}  // namespace coopref::spirv
