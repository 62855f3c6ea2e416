// Functions, blocks, branches, phis and calls.
#include <algorithm>
#include <ranges>
#include <set>

#include "emulator/spirv/builder.h"
#include "emulator/spirv/variables.h"

namespace coopref::spirv {
namespace {

struct Block {
  std::span<const Instruction> body;  // after the label, with the terminator
  std::vector<Id> successors;
  Id merge = 0, continue_target = 0;
  int entries = 0;       // edges to it from earlier blocks that can be reached
  std::size_t rank = 0;  // in structured order
  std::size_t join = 0;  // the rank of the first block that all paths from this one reach
  bool is_join = false;
  bool is_repeated = false;  // an edge leads back to it
  Label label = 0;
  std::set<Id> sources;  // the blocks so far that lead to it, but for those that constants rule out

  std::vector<const Instruction*> phis;
  Range phi_registers;
};

/// A switch's cases: each value and its target.
std::vector<std::pair<Bits, Id>> cases(const Builder& b, const Instruction& in) {
  const std::uint32_t width = b.type(b.module.definition(in[0]).type).width;
  const std::size_t words = width == 64 ? 2 : 1;
  std::vector<std::pair<Bits, Id>> all;
  for (std::size_t i = 2; i < in.operands.size(); i += words + 1) {
    const Bits value = in[i] | (words == 2 ? Bits{in[i + 1]} << 32 : 0);
    all.emplace_back(value & simt::first_lanes(width), in[i + words]);
  }
  return all;
}

/// What a phi takes from a predecessor.
Id incoming(const Instruction& phi, Id from) {
  for (std::size_t i = 0;; i += 2) {
    if (phi[i + 1] == from) return phi[i];
  }
}

class FunctionLowering {
 public:
  FunctionLowering(Builder& builder, Id id) : b_(builder), function_(builder.function(id)) {
    find_blocks(b_.module.definition(id));
    order_blocks();
    find_joins();
  }

  void lower() {
    for (const Id id : order_) {
      Block& block = blocks_[id];
      block.label = b_.label();
      for (const Instruction& in : block.body) {
        if (in.opcode != Op::OpPhi) continue;
        b_.begin(in);
        const Range registers = b_.define(in).range();
        if (block.phis.empty()) block.phi_registers.first = registers.first;
        block.phi_registers.count += registers.count;
        block.phis.push_back(&in);
      }
    }
    b_.place(function_.entry);
    for (const Id id : order_) {
      b_.place(blocks_[id].label);
      if (id == entry_ || !blocks_[id].sources.empty()) lower_block(id, blocks_[id]);
    }
    b_.place(function_.exit);
  }

 private:
  void find_blocks(const Instruction& header) {
    const Instruction* label = nullptr;
    for (const Instruction* in = &header; in->opcode != Op::OpFunctionEnd; ++in) {
      if (in->opcode == Op::OpLabel) label = in;
      if (!label) continue;
      if (entry_ == 0) entry_ = label->result;
      Block& block = blocks_[label->result];
      switch (in->opcode) {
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
          for (const auto& [value, target] : cases(b_, *in)) block.successors.push_back(target);
          break;
        default:
          break;
      }
      block.body = {label + 1, in + 1};
    }
  }

  /// Reverse post-order, in which a construct's blocks come before its continue target, and that
  /// before its merge block.
  void order_blocks() {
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
  void find_joins() {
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

  void lower_block(Id id, const Block& block) {
    if (block.sources.size() == 1 && !block.is_repeated) {
      for (const Instruction* phi : block.phis) {
        const Value only = b_.value(incoming(*phi, *block.sources.begin()));
        if (b_.is_known(only)) b_.alias(phi->result, only);
      }
    }
    if (block.is_join) emit_join(block.label, block.phi_registers);
    for (const Instruction& in : block.body) {
      b_.begin(in);
      switch (in.opcode) {
        case Op::OpPhi:
        case Op::OpSelectionMerge:
        case Op::OpLoopMerge:
          break;
        case Op::OpVariable:
          declare_local(b_, in);
          break;
        case Op::OpFunctionCall:
          lower_call(in);
          break;
        case Op::OpBranch:
        case Op::OpBranchConditional:
        case Op::OpSwitch:
          lower_branch(in, id);
          break;
        case Op::OpReturnValue:
          emit_passing(function_.result, b_.value(in[0]));
          [[fallthrough]];
        case Op::OpReturn:
          emit_join(function_.exit, function_.result);
          b_.emit(simt::Return{});
          break;
        case Op::OpUnreachable:
          b_.emit_violation(Breach{Rule::unreachable, "an invocation reached it"});
          break;
        default:
          b_.lower(in);
      }
    }
  }

  void emit_join(Label join, Range chosen) {
    if (b_.program.checks) b_.emit(simt::JoinPaths{join, chosen});
  }

  /// Copies an argument or a result.
  void emit_passing(Range to, const Value& value) {
    if (to.count != value.type->words) b_.reject("a value does not have the function's type");
    b_.emit_copy({to.first, value.type}, value);
  }

  void lower_call(const Instruction& in) {
    const simt::Function& callee = b_.function(in[0]);
    for (std::size_t i = 0; i < callee.parameters.size(); ++i) {
      emit_passing(callee.parameters[i], b_.value(in[i + 1]));
    }
    b_.return_borrowed();
    b_.emit(simt::Call{callee.entry});
    // The next call overwrites the result, as a store does a variable.
    b_.alias(in.result, {callee.result.first, &b_.type(in.type), true});
  }

  /// Gives the phis of a block their values, all at once.
  void feed_phis(Id from, Block& target) {
    target.sources.insert(from);
    std::vector<Value> values;
    for (const Instruction* phi : target.phis) {
      Value& value = values.emplace_back(b_.value(incoming(*phi, from)));
      if (!value.range().overlaps(target.phi_registers)) continue;
      const Value old = std::exchange(value, b_.temporary(*value.type));
      b_.emit_copy(value, old);
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      b_.emit_copy(b_.value(target.phis[i]->result), values[i]);
    }
  }

  void emit_jump(Id from, Id to) {
    Block& target = blocks_[to];
    feed_phis(from, target);
    // Lanes can only be waiting at a block that has another way in.
    if (target.rank != blocks_[from].rank + 1 || target.entries != 1) {
      b_.emit(simt::Jump{target.label});
    }
  }

  /// The target of a branch whose selector is known before the run.
  std::optional<Id> only_target(const Instruction& in) const {
    if (in.opcode == Op::OpBranch) return in[0];
    const Value selector = b_.value(in[0]);
    if (!b_.is_known(selector)) return std::nullopt;
    if (in.opcode == Op::OpBranchConditional) return b_.bits(selector) != 0 ? in[1] : in[2];
    for (const auto& [value, target] : cases(b_, in)) {
      if (value == b_.bits(selector)) return target;
    }
    return in[1];
  }

  void lower_branch(const Instruction& in, Id id) {
    if (const auto target = only_target(in)) return emit_jump(id, *target);
    const Block& block = blocks_[id];
    // Lanes that leave a loop may still need its phis, so those that go round feed them apart.
    std::map<Id, Label> labels;
    for (const Id next : block.successors) {
      Block& target = blocks_[next];
      const bool apart = target.rank <= block.rank && !target.phis.empty();
      if (labels.emplace(next, apart ? b_.label() : target.label).second && !apart) {
        feed_phis(id, target);
      }
    }
    const Value selector = b_.value(in[0]);
    const Label join =
        block.join == order_.size() ? function_.exit : blocks_[order_[block.join]].label;
    if (in.opcode == Op::OpBranchConditional) {
      b_.emit(simt::Branch{selector.first, labels[in[1]], labels[in[2]], join});
    } else {
      simt::Switch step{selector.scalar(), {}, labels[in[1]], join};
      for (const auto& [value, target] : cases(b_, in))
        step.cases.emplace_back(value, labels[target]);
      std::ranges::sort(step.cases);
      b_.emit(std::move(step));
    }
    for (const auto& [next, label] : labels) {
      if (label == blocks_[next].label) continue;
      b_.place(label);
      emit_jump(id, next);
    }
  }

  Builder& b_;
  const simt::Function& function_;
  std::unordered_map<Id, Block> blocks_;
  std::vector<Id> order_;
  Id entry_ = 0;
};

}  // namespace

void lower_function(Builder& builder, Id id) { FunctionLowering(builder, id).lower(); }

}  // namespace coopref::spirv
