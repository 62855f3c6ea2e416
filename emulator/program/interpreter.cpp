// A workgroup advances statement by statement, each statement run by its active subgroups in turn.
// That order hides no race, since the model orders accesses by barriers alone.
#include "emulator/program/interpreter.h"

#include <deque>
#include <map>
#include <unordered_map>

#include "emulator/matrix/fragment.h"
#include "emulator/program/frame.h"
#include "emulator/program/steps.h"
#include "emulator/program/support.h"
#include "emulator/program/vectors.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

class Interpreter : private Environment {
 public:
  Interpreter(const Case& test, const Profile& profile, const Options& options,
              const StatementHook& performer, std::uint64_t max_steps)
      : test_(test),
        program_(test.program),
        performer_(performer),
        context_(profile, test.launch, options),
        races_(race_detector_for(test.launch)),
        statements_(all_statements(program_.body)),
        max_steps_(max_steps) {
    for (const Statement* statement : statements_) {
      sites_.emplace(statement, sites_.size());
      steps_of_.push_back(steps_of(program_, *statement));
    }
    context_.races = &races_;
    context_.describe_site = [this](std::uint32_t site) {
      return fmt::format("{} at statement {}", statements_[site]->name(), site + 1);
    };
    const std::vector<ArrayUse> uses = array_uses(program_);
    arrays_.reserve(uses.size());
    for (ArrayId id; id.index < uses.size(); ++id.index) {
      arrays_.emplace_back(format_as(id), test.inputs[id.index],
                           Memory::Writable{uses[id.index].written});
    }
  }

  Expectation run() && {
    if (least_steps(test_) > static_cast<double>(max_steps_)) out_of_steps();
    for (std::uint32_t workgroup = 0; workgroup < test_.launch.workgroups; ++workgroup) {
      spend(steps_to_start(test_));
      run_workgroup(workgroup);
    }
    return {std::move(arrays_), context_.portability()};
  }

 private:
  using Active = std::vector<Frame*>;

  void run_workgroup(std::uint32_t workgroup) {
    for (ArrayId id; id.index < arrays_.size(); ++id.index) {
      if (program_[id].storage == Storage::buffer) continue;
      arrays_[id.index] = Memory(format_as(id), Storage::shared, program_[id].size());
    }
    context_.agent.workgroup = workgroup;
    races_.begin_workgroup(workgroup);
    Frame::Matrices workgroup_matrices(program_.matrices.size());
    std::deque<Frame> frames;
    Active all;
    for (std::uint32_t subgroup = 0; subgroup < test_.launch.subgroups; ++subgroup) {
      all.push_back(
          &frames.emplace_back(context_, program_, arrays_, workgroup_matrices, subgroup));
    }
    run_block(program_.body, all);
  }

  void spend(std::uint64_t steps) {
    steps_ += steps;
    if (steps_ > max_steps_) out_of_steps();
  }

  [[noreturn]] void out_of_steps() const {
    throw Unsupported(fmt::format("the case takes more than {} steps", max_steps_));
  }

  Frame& act_as(Frame& frame, std::uint32_t lane = Agent::all) {
    context_.agent = {context_.agent.workgroup, frame.subgroup(), lane};
    return frame;
  }

  void run_block(const Block& block, const Active& active) {
    if (active.empty()) return;
    for (const Statement& statement : block) {
      context_.site = sites_[&statement];
      const Scope scope = scope_of(statement);
      spend(steps_of_[context_.site] * (scope == Scope::workgroup ? 1 : active.size()));
      if (const auto* loop = statement.as<op::Loop>()) {
        run_loop(*loop, active);
      } else if (const auto* branch = statement.as<op::Branch>()) {
        Active taken, others;
        for (Frame* frame : active) {
          (act_as(*frame).index(branch->condition) ? taken : others).push_back(frame);
        }
        run_block(branch->then, taken);
        run_block(branch->otherwise, others);
      } else if (const auto* each = statement.as<op::Invocations>()) {
        run_invocations(*each, active);
      } else {
        run_collective(statement, scope, active);
      }
    }
  }

  void run_loop(const op::Loop& loop, const Active& active) {
    std::vector<std::uint32_t> counts;
    for (Frame* frame : active) counts.push_back(act_as(*frame).index(loop.count));
    Active running = active;
    for (std::uint32_t i = 0; !running.empty(); ++i) {
      spend(active.size());
      running.clear();
      for (std::size_t j = 0; j < active.size(); ++j) {
        if (i < counts[j]) running.emplace_back(active[j])->set_counter(loop.counter, i);
      }
      run_block(loop.body, running);
    }
  }

  Scope scope_of(const Statement& statement) const {
    if (const auto* barrier = statement.as<op::Barrier>()) return barrier->scope;
    const auto matrices = parts_of(statement).matrices;
    return matrices.empty() ? Scope::subgroup : program_[*matrices.front()].scope;
  }

  void run_collective(const Statement& statement, Scope scope, const Active& active) {
    const auto* barrier = statement.as<op::Barrier>();
    const auto perform = [&](Frame& frame) {
      if (barrier) {
        for (const Storage storage : barrier->storage) context_.barrier(barrier->scope, storage);
        return;
      }
      performer_ ? performer_(frame, statement) : frame.perform(statement);
    };
    if (scope == Scope::subgroup) {
      for (Frame* frame : active) perform(act_as(*frame));
      return;
    }
    context_.agent = {context_.agent.workgroup};
    require_whole_workgroup(statement, active);
    perform(*active.front());
  }

  void require_whole_workgroup(const Statement& statement, const Active& active) {
    if (active.size() < test_.launch.subgroups) {
      context_.fail(Rule::divergent, fmt::format("only {} of {} subgroups reach it", active.size(),
                                                 test_.launch.subgroups));
    }
    for (std::size_t i = 1; i < active.size(); ++i) {
      if (active[0]->agrees_with(*active[i], statement)) continue;
      context_.report(Rule::non_uniform,
                      fmt::format("its operands differ between subgroups 0 and {}", i));
    }
  }

  void run_invocations(const op::Invocations& each, const Active& active) {
    const std::uint32_t site = context_.site;
    spend(active.size() * test_.launch.subgroup_size);
    for (Frame* frame : active) {
      for (std::uint32_t lane = 0; lane < test_.launch.subgroup_size; ++lane) {
        frame_ = &act_as(*frame, lane);
        run_alone(each.body, true);
      }
    }
    context_.site = site;
    context_.agent = {context_.agent.workgroup};
    for (const auto& [matrix, parts] : fragments_) *matrix = parts.joined();
    fragments_.clear();
  }

  /// Under a branch on an undefined value, `defined` is false: both arms run, and all that they
  /// assign is undefined.
  void run_alone(const Block& block, bool defined) {
    const auto index = [&](const Expr& expr) { return evaluate_index(context_, expr, *this); };
    const auto value = [&](const Expr& expr) {
      return defined ? evaluate(context_, expr, *this) : Element::undefined();
    };
    for (const Statement& statement : block) {
      context_.site = sites_[&statement];
      spend(steps_of_[context_.site]);
      if (const auto* loop = statement.as<op::Loop>()) {
        for (std::uint32_t i = 0, count = index(loop->count); i < count; ++i) {
          spend(1);
          frame_->set_counter(loop->counter, i);
          run_alone(loop->body, defined);
        }
      } else if (const auto* branch = statement.as<op::Branch>()) {
        const Element condition = value(branch->condition);
        const bool known = !condition.tolerance.undefined;
        if (!known || condition.bits != 0) run_alone(branch->then, known);
        if (!known || condition.bits == 0) run_alone(branch->otherwise, known);
      } else if (const auto* set = statement.as<op::SetComponent>()) {
        const std::uint32_t at = index(set->index);
        fragments(set->matrix).set(invocation(program_[set->matrix].scope), at, value(set->value));
      } else if (const auto* store = statement.as<op::SetEntry>()) {
        const Type type = store->value.type;
        const std::uint64_t at = index(store->index);
        const Element stored = value(store->value);
        Transfer(context_, arrays_[store->array.index]).write(at * size_of(type), type, stored);
      } else {
        vectors_.perform(statement, defined);
      }
    }
  }

  std::uint32_t invocation(Scope within) const {
    const Agent& agent = context_.agent;
    return agent.lane +
           (within == Scope::workgroup ? agent.subgroup * test_.launch.subgroup_size : 0);
  }

  Fragments& fragments(MatrixId id) {
    Matrix& matrix = (*frame_)[id];
    const auto [entry, added] = fragments_.try_emplace(&matrix, context_, matrix);
    if (added) spend(std::max(matrix.type.size(), test_.launch.invocations(matrix.type.scope)));
    return entry->second;
  }

  /// The leaves of one invocation's expressions.
  Element read(const Expr& node, std::uint32_t position) override {
    if (node.kind == Expr::Kind::invocation_id) return {invocation(Scope::workgroup)};
    if (node.kind == Expr::Kind::component) {
      const MatrixId id{node.index};
      return fragments(id).get(invocation(program_[id].scope), position);
    }
    if (node.kind == Expr::Kind::entry) {
      return Transfer(context_, arrays_[node.index])
          .read(std::uint64_t{position} * size_of(node.type), node.type);
    }
    return frame_->read(node, position);
  }

  const Case& test_;
  const Program& program_;
  const StatementHook& performer_;
  Context context_;
  RaceDetector races_;
  std::vector<const Statement*> statements_;
  std::unordered_map<const Statement*, std::uint32_t> sites_;
  std::vector<Memory> arrays_;
  std::vector<std::uint64_t> steps_of_;  // by site
  std::uint64_t steps_ = 0, max_steps_;
  // Within an Invocations block.
  Frame* frame_ = nullptr;
  std::map<Matrix*, Fragments> fragments_;
  VectorFrame vectors_{context_, arrays_,
                       [this](const Expr& expr) { return evaluate_index(context_, expr, *this); }};
};

}  // namespace

Buffers Expectation::buffers() const {
  Buffers all;
  for (const Memory& array : arrays) {
    all.push_back(array.storage() == Storage::buffer ? array.bytes() : Bytes{});
  }
  return all;
}

Expectation interpret(const Case& test, const Profile& profile, const Options& options,
                      const StatementHook& performer, std::uint64_t max_steps) {
  if (const auto reason = why_unsupported(test, profile.capabilities, options.allowed)) {
    throw Unsupported(fmt::format("profile {}: {}", profile.name, *reason));
  }
  return Interpreter(test, profile, options, performer, max_steps).run();
}

}  // namespace coopref
