// Functions, branches, phis and calls.
#include <algorithm>
#include <set>

#include "emulator/spirv/counted_loop.h"
#include "emulator/spirv/variables.h"

namespace coopref::spirv {
namespace {

/// A block in the lowered code. One in an unrolled loop has another for each round.
struct Instance {
  Label label = 0;
  Range phi_registers;
  std::set<Id> sources;  // the blocks so far that lead to it, but for those that constants rule out
  std::optional<CountedLoop> unrolled;  // for the header of such a loop
};

class FunctionLowering {
 public:
  FunctionLowering(Builder& builder, Id id)
      : b_(builder),
        function_(builder.function(id)),
        blocks_(builder, id),
        instances_(blocks_.size()) {}

  void lower() {
    make_instances(0, blocks_.size());
    b_.place(function_.entry);
    lower_blocks(0, blocks_.size());
    b_.place(function_.exit);
  }

 private:
  Instance& instance(const Block& block) { return instances_[block.rank]; }

  /// For the blocks with the ranks from `first` up to `end`.
  void make_instances(std::size_t first, std::size_t end) {
    for (std::size_t rank = first; rank < end; ++rank) {
      Range& all = (instances_[rank] = {b_.label()}).phi_registers;
      for (const Instruction* phi : blocks_.at_rank(rank).phis) {
        b_.begin(*phi);
        const Range registers = b_.define(*phi).range();
        if (all.count == 0) all.first = registers.first;
        all.count += registers.count;
      }
    }
  }

  void lower_blocks(std::size_t first, std::size_t end) {
    for (std::size_t rank = first; rank < end;) {
      const Block& block = blocks_.at_rank(rank++);
      const Instance& own = instance(block);
      b_.place(own.label);
      if (block.rank != 0 && own.sources.empty()) continue;
      if (own.sources.size() == 1 && !block.is_repeated) {
        for (const Instruction* phi : block.phis) {
          const Value only = b_.value(incoming(*phi, *own.sources.begin()));
          if (b_.is_known(only)) b_.alias(phi->result, only);
        }
      }
      if (block.is_join) emit_join(own.label, own.phi_registers);
      if (own.unrolled) {
        unroll(block, *own.unrolled);
        rank = blocks_.named(block.merge).rank;
      } else {
        lower_instructions(block, block.body);
      }
    }
  }

  /// Each round runs on into the next, and the last into the merge block.
  void unroll(const Block& header, const CountedLoop& loop) {
    const std::size_t first = header.rank + 1, end = blocks_.named(header.merge).rank;
    const auto lower_header = [&](std::uint32_t round) {
      b_.place(b_.label());
      b_.alias(loop.counter->result,
               b_.counted(b_.type(loop.counter->type), loop.start + round * loop.increment));
      lower_instructions(header, header.body.first(header.body.size() - 1));
    };
    copies_ *= loop.rounds;
    for (std::uint32_t round = 0; round < loop.rounds; ++round) {
      make_instances(first, end);
      lower_header(round);
      feed_phis(header, blocks_.at_rank(first));
      lower_blocks(first, end);
    }
    copies_ /= loop.rounds;
    lower_header(loop.rounds);
    feed_phis(header, blocks_.at_rank(end));
  }

  /// Unrolls short loops only, since every copy takes time to lower and registers of its own.
  void plan_unrolling(const Block& from, const Block& header) {
    constexpr std::uint64_t for_a_loop = 1 << 12, for_a_module = 1 << 15;
    if (b_.program.code.size() + b_.program.image.size() > for_a_module) return;
    const auto loop = as_counted_loop(b_, blocks_, header, from.id);
    if (loop && loop->size <= for_a_loop / copies_ / loop->rounds) instance(header).unrolled = loop;
  }

  void lower_instructions(const Block& block, std::span<const Instruction> instructions) {
    for (const Instruction& in : instructions) {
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
          lower_branch(in, block);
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
  void feed_phis(const Block& from, const Block& to) {
    Instance& target = instance(to);
    if (to.rank > from.rank) plan_unrolling(from, to);
    target.sources.insert(from.id);
    std::vector<std::pair<Value, Value>> copies;
    for (const Instruction* phi : to.phis) {
      if (target.unrolled && phi == target.unrolled->counter) continue;
      Value value = b_.value(incoming(*phi, from.id));
      if (value.range().overlaps(target.phi_registers)) value = b_.copy_of(value);
      copies.emplace_back(b_.value(phi->result), value);
    }
    for (const auto& [phi, value] : copies) b_.emit_copy(phi, value);
  }

  void emit_jump(const Block& from, const Block& to) {
    feed_phis(from, to);
    // Lanes can only be waiting at a block that has another way in.
    const bool runs_on = to.rank > from.rank ? to.rank == from.rank + 1 && to.entries == 1
                                             : instance(to).unrolled.has_value();
    if (!runs_on) b_.emit(simt::Jump{instance(to).label});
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

  void lower_branch(const Instruction& in, const Block& block) {
    if (const auto target = only_target(in)) return emit_jump(block, blocks_.named(*target));
    // Lanes that leave a loop may still need its phis, so those that go round feed them apart.
    std::map<Id, Label> labels;
    for (const Id next : block.successors) {
      const Block& target = blocks_.named(next);
      const bool apart = target.rank <= block.rank && !target.phis.empty();
      if (labels.emplace(next, apart ? b_.label() : instance(target).label).second && !apart) {
        feed_phis(block, target);
      }
    }
    const Value selector = b_.value(in[0]);
    const Label join = block.join == blocks_.size() ? function_.exit : instances_[block.join].label;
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
      const Block& target = blocks_.named(next);
      if (label == instance(target).label) continue;
      b_.place(label);
      emit_jump(block, target);
    }
  }

  Builder& b_;
  const simt::Function& function_;
  const Blocks blocks_;
  std::vector<Instance> instances_;  // by rank
  std::uint64_t copies_ = 1;         // that unrolling makes of the block at hand
};

}  // namespace

void lower_function(Builder& builder, Id id) { FunctionLowering(builder, id).lower(); }

}  // namespace coopref::spirv
