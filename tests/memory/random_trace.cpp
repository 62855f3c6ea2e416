// Instructions drawn blindly nearly always race. So a trace is mostly a baton that invocations pass
// on, each by a protocol that is right but for a few random weakenings, with blind ones between.
#include <random>
#include <utility>

#include "tests/memory/trace.h"

namespace coopref::traces {
namespace {

class TraceMaker {
 public:
  explicit TraceMaker(std::uint64_t seed) : random_(seed) {}

  Trace make() && {
    trace_.workgroups = 1 + below(3);
    trace_.shape.subgroup_size = 1 + below(3);
    trace_.shape.invocations = 1 + below(2 * trace_.shape.subgroup_size + 1);
    flaws_ = std::array{3, 10, 25, 60}[below(4)];
    main_storage_ = any_storage();
    uniform_ = percent(50);
    usual_ = any_coherence();
    holder_ = any_invocation();
    for (const std::size_t length = 4 + below(14); trace_.instructions.size() < length;) {
      if (percent(70)) access(holder_);
      if (percent(flaws_)) blind();
      pass_to(any_invocation());
    }
    access(holder_);
    return std::move(trace_);
  }

 private:
  using enum Instruction::Kind;

  std::uint32_t below(std::uint32_t count) { return random_() % count; }
  bool percent(std::uint32_t chance) { return below(100) < chance; }
  bool flawed() { return percent(flaws_); }
  Storage any_storage() { return Storage(below(2)); }
  Reach any_reach() { return Reach(below(4)); }
  Coherence any_coherence() {
    if (percent(10)) return {true, Reach::invocation};
    return {false, percent(30) ? Reach::device : any_reach()};
  }
  Agent any_invocation() {
    const std::uint32_t index = below(trace_.shape.invocations), size = trace_.shape.subgroup_size;
    const std::uint32_t workgroup = percent(60) ? holder_.workgroup : below(trace_.workgroups);
    return {workgroup, index / size, index % size};
  }
  std::uint32_t lanes_with(const Agent& agent) {
    const auto all = static_cast<std::uint32_t>(trace_.shape.lanes_of(agent.subgroup));
    return 1U << agent.lane | (percent(50) ? 0 : percent(50) ? all : all & below(16));
  }

  Instruction& add(Instruction::Kind kind, const Agent& agent) {
    return trace_.instructions.emplace_back(
        Instruction{kind, agent.workgroup, agent.subgroup, 1U << agent.lane});
  }

  Semantics semantics(Reach needed, bool acquire, bool release) {
    Semantics made{flawed() ? any_reach() : std::max(needed, percent(50) ? needed : any_reach())};
    made.acquire = acquire && !flawed();
    made.release = release && !flawed();
    if (!made.acquire && !made.release) return made;
    made.storages = flawed()      ? 1 + below(3)
                    : percent(50) ? all_storages
                                  : storage_bit(main_storage_);
    made.make_available = made.release && percent(usual_.reach < needed ? 80 : 25);
    made.make_visible = made.acquire && percent(usual_.reach < needed ? 80 : 25);
    return made;
  }

  void add_fence(const Agent& agent, Reach needed, bool acquire, bool release) {
    Instruction& in = add(fence, agent);
    in.lanes = lanes_with(agent);
    in.semantics = semantics(needed, acquire || percent(30), release || percent(30));
  }

  /// `orders` says whether it has the semantics that its kind can have.
  void add_atomic(Instruction::Kind kind, const Agent& agent, Storage storage, std::uint32_t offset,
                  Reach needed, bool orders) {
    Instruction& in = add(kind, agent);
    in.storage = storage;
    in.offsets[0] = offset;
    in.semantics = semantics(needed, orders && kind != atomic_store, orders && kind != atomic_load);
  }

  /// Data lies in the first 16 bytes, and flags mostly after them.
  void access(const Agent& agent) {
    const Storage storage = flawed() ? any_storage() : main_storage_;
    if (percent(15)) {
      const auto kind = Instruction::Kind(int(atomic_load) + below(3));
      return add_atomic(kind, agent, storage, 0, any_reach(), percent(30));
    }
    const bool matrix = matrices_ < 2 && percent(8);
    matrices_ += matrix;
    Instruction& in = add(Instruction::Kind(2 * matrix + below(2)), agent);
    in.storage = storage;
    in.coherence = uniform_ ? usual_ : any_coherence();
    if (percent(30)) in.size = 1 + below(4);
    if (matrix && percent(30)) in.subgroup = Agent::all;
    if (percent(30)) in.lanes = lanes_with(agent);
    const std::uint32_t step = percent(70) ? in.size : 0, start = percent(80) ? 0 : below(5);
    for (std::uint32_t lane = 0; lane < in.offsets.size(); ++lane)
      in.offsets[lane] = start + (in.lanes == 1U << lane ? 0 : lane * step);
    if (percent(10)) in.offsets[agent.lane] = below(memory_size - 4);
  }

  void blind() {
    const Agent agent = any_invocation();
    const std::uint32_t choice = below(4);
    if (choice == 0) return access(agent);
    if (choice == 1) return add_fence(agent, any_reach(), percent(50), percent(50));
    if (choice == 2) return add_barrier(agent, agent, any_reach(), percent(50));
    const auto kind = Instruction::Kind(int(atomic_load) + below(3));
    add_atomic(kind, agent, any_storage(), 16 + 4 * below(2), any_reach(), percent(50));
  }

  void add_barrier(const Agent& from, const Agent& to, Reach needed, bool orders) {
    Instruction& in = add(barrier, from);
    in.lanes = lanes_with(from) | (from.subgroup == to.subgroup ? 1U << to.lane : 0);
    if (needed > Reach::subgroup ? !flawed() : percent(30)) in.subgroup = Agent::all;
    in.semantics = semantics(needed, orders, orders);
  }

  void pass_to(const Agent& next) {
    const Agent from = std::exchange(holder_, next);
    const Reach needed = common_reach(from, next);
    const bool by_barrier = needed < Reach::device && percent(50);
    const bool fence_first = percent(35), fence_last = percent(35);
    if (fence_first) add_fence(from, needed, false, true);
    if (by_barrier) {
      add_barrier(from, next, needed, !fence_first || !fence_last);
    } else {
      const Storage storage = needed == Reach::device ? Storage::buffer : any_storage();
      const std::uint32_t flag = percent(10) ? 0 : 16 + 4 * below(4);
      add_atomic(percent(50) ? atomic_store : atomic_update, from, storage, flag, needed,
                 !fence_first);
      if (percent(20)) {
        const auto kind = flawed() ? atomic_store : atomic_update;
        add_atomic(kind, any_invocation(), storage, flag, Reach::device, percent(30));
      }
      add_atomic(percent(50) ? atomic_load : atomic_update, next, storage, flag, needed,
                 !fence_last);
    }
    if (fence_last) add_fence(next, needed, true, false);
  }

  std::mt19937_64 random_;
  Trace trace_;
  std::uint32_t flaws_ = 0, matrices_ = 0;  // the first in percent
  Storage main_storage_ = Storage::buffer;
  bool uniform_ = false;  // all plain accesses have the usual coherence
  Coherence usual_;
  Agent holder_;
};

}  // namespace

Trace random_trace(std::uint64_t seed) { return TraceMaker(seed).make(); }

}  // namespace coopref::traces
