// Functions, blocks, branches, phis and calls.
#include <algorithm>
#include <ranges>
#include <set>

#include "emulator/spirv/builder.h"
#include "emulator/spirv/memory_access.h"
#include "emulator/spirv/scalar_function.h"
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
  Label label = 0;

  /// Each predecessor leaves its values in `incoming`, so that phis all change at once.
  struct Phi {
    const Instruction* instruction;
    Value incoming;
  };
  std::vector<Phi> phis;
};

/// A switch's cases: each value and its target.
std::vector<std::pair<Bits, Id>> cases(const Builder& b, const Instruction& in) {
  const std::size_t words = b.type(b.module.definition(in[0]).type).width == 64 ? 2 : 1;
  std::vector<std::pair<Bits, Id>> all;
  for (std::size_t i = 2; i < in.operands.size(); i += words + 1) {
    all.emplace_back(in[i] | (words == 2 ? Bits{in[i + 1]} << 32 : 0), in[i + words]);
  }
  return all;
}

/// Common instructions that change no variable, and whose result has registers of its own.
bool only_reads(Op opcode) {
  using enum Op;
  return core_kernel(opcode) != nullptr || opcode == OpLoad || opcode == OpAccessChain ||
         opcode == OpLine || opcode == OpCooperativeMatrixLoadKHR ||
         opcode == OpCooperativeMatrixMulAddKHR;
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
        if (in.opcode == Op::OpPhi) block.phis.push_back({&in, b_.temporary(b_.type(in.type))});
      }
    }
    b_.place(function_.entry);
    for (const Id id : order_) {
      b_.place(blocks_[id].label);
      if (blocks_[id].entries > 0) lower_block(id, blocks_[id]);
    }
    b_.place(function_.exit);
  }

 private:
  void find_blocks(const Instruction& header) {
    const Instruction* label = nullptr;
    for (const Instruction* in = &header; in->opcode != Op::OpFunctionEnd; ++in) {
      if (in->opcode == Op::OpLabel) label = in;
      if (!label) continue;
      for (const std::uint32_t word : in->operands) ++mentions_[word];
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
    Range phis;
    for (const auto& [in, incoming] : block.phis) {
      b_.begin(*in);
      const Value value = b_.define(*in);
      b_.emit_copy(value, incoming);
      if (phis.count == 0) phis.first = value.cell;
      phis.count += value.range().count;
    }
    if (block.is_join) emit_settle(block.label, phis);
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
        case Op::OpLoad:
          if (!read_in_place(in, block)) b_.lower(in);
          break;
        case Op::OpFunctionCall:
          lower_call(in);
          break;
        case Op::OpBranch:
        case Op::OpBranchConditional:
        case Op::OpSwitch:
          feed_phis(id, block);
          lower_branch(in, block);
          break;
        case Op::OpReturnValue:
          b_.emit_copy({function_.result.first, b_.value(in[0]).type}, b_.value(in[0]));
          [[fallthrough]];
        case Op::OpReturn:
          emit_settle(function_.exit, function_.result);
          b_.emit([](Subgroup& s) { s.resume(); });
          break;
        case Op::OpUnreachable:
          b_.emit([](Subgroup& s) {
            s.act_as(first_lane(s.active()));
            s.context.fail(Rule::unreachable, "an invocation reached it");
          });
          break;
        default:
          b_.lower(in);
      }
    }
  }

  /// Unoptimised code loads a variable for each use. Where that use follows before anything can
  /// change the variable, it reads the variable itself.
  bool read_in_place(const Instruction& load, const Block& block) {
    const auto variable = known_variable(b_, b_.value(load[0]));
    if (!variable || variable->type->is(DataType::Kind::pointer) || mentions_[load.result] != 1)
      return false;
    for (const Instruction& in : std::span(&load + 1, &block.body.back())) {
      if (!only_reads(in.opcode)) return false;
      if (std::ranges::count(in.operands, load.result) == 0) continue;
      b_.alias(load.result, *variable);
      return true;
    }
    return false;
  }

  void emit_settle(Label end, Range chosen) {
    if (!b_.dispatch.checks) return;
    b_.emit([end, chosen](Subgroup& s) {
      if (s.in_doubt() != 0) s.settle(end, chosen);
    });
  }

  void lower_call(const Instruction& in) {
    const Function& callee = b_.function(in[0]);
    for (std::size_t i = 0; i < callee.parameters.size(); ++i) {
      const Value argument = b_.value(in[i + 1]);
      b_.emit_copy({callee.parameters[i].first, argument.type}, argument);
    }
    b_.emit([&callee](Subgroup& s) { s.call(callee); });
    const Value result = b_.define(in);
    if (callee.result.count > 0) b_.emit_copy(result, {callee.result.first, result.type});
  }

  void feed_phis(Id from, const Block& block) {
    for (const Id next : std::set(block.successors.begin(), block.successors.end())) {
      for (const auto& [in, incoming] : blocks_[next].phis) {
        for (std::size_t i = 0; i < in->operands.size(); i += 2) {
          if ((*in)[i + 1] == from) b_.emit_copy(incoming, b_.value((*in)[i]));
        }
      }
    }
  }

  void lower_branch(const Instruction& in, const Block& block) {
    const auto label = [&](Id id) { return blocks_[id].label; };
    if (in.opcode == Op::OpBranch) {
      // Lanes can only be waiting at a block that has another way in.
      if (blocks_[in[0]].rank == block.rank + 1 && blocks_[in[0]].entries == 1) return;
      return b_.emit([target = label(in[0])](Subgroup& s) { s.jump(target); });
    }
    const Value selector = b_.value(in[0]);
    const Label join = block.join == order_.size() ? function_.exit : label(order_[block.join]);
    const auto watch = [cell = selector.cell, join, checks = b_.dispatch.checks](Subgroup& s) {
      const Mask undefined = s.registers[cell].undefined & s.active();
      if (undefined != 0 && checks) s.doubt(undefined, join);
    };
    if (in.opcode == Op::OpBranchConditional) {
      return b_.emit(
          [watch, cell = selector.cell, yes = label(in[1]), no = label(in[2])](Subgroup& s) {
            watch(s);
            const Mask taken = s.registers.truth(cell) & s.active();
            if (taken == 0 || taken == s.active()) return s.jump(taken != 0 ? yes : no);
            s.park(yes, taken);
            s.park(no, s.active() & ~taken);
            s.resume();
          });
    }
    std::map<Bits, Label> targets;
    for (const auto& [value, target] : cases(b_, in)) {
      targets[value & ~Bits{0} >> (64 - selector.type->width)] = label(target);
    }
    b_.emit([watch, cell = selector.cell, targets, otherwise = label(in[1])](Subgroup& s) {
      watch(s);
      for (Mask rest = s.active(), same = 0; rest != 0; rest &= ~same) {
        same = s.registers.agreeing(cell, rest);
        const auto found = targets.find(s.registers.bits(cell, first_lane(same)));
        s.park(found == targets.end() ? otherwise : found->second, same);
      }
      s.resume();
    });
  }

  Builder& b_;
  const Function& function_;
  std::unordered_map<Id, Block> blocks_;
  std::unordered_map<Id, int> mentions_;  // as an operand, or by chance as a literal
  std::vector<Id> order_;
  Id entry_ = 0;
};

}  // namespace

void lower_function(Builder& builder, Id id) { FunctionLowering(builder, id).lower(); }

}  // namespace coopref::spirv
