// Runs a program for the lanes of one subgroup.
//
// Each step changes the active lanes alone. Lanes that branch apart are parked, and those whose
// next step comes first in the code run first.
#pragma once

#include "emulator/simt/undefined_branches.h"

namespace coopref::simt {

class Workgroup;

class Subgroup {
 public:
  enum class State : std::uint8_t {
    ready,
    polling,  // its atomics keep finding the same values, so it lets the others run
    meeting,  // it waits for the others at a collective step
    asleep,   // all lanes that have not ended wait to be woken
    finished,
  };

  Subgroup(const Code& code, Context& model, Workgroup& parent, std::uint32_t index);

  Registers registers;
  UndefinedBranches undefined_branches;
  Context& context;
  Workgroup& workgroup;

  const Program& program() const { return code_.program; }
  std::uint32_t index() const { return index_; }
  Mask present() const { return present_; }
  Mask active() const { return active_.lanes; }
  const Selection& selection() const { return active_; }

  /// Makes this lane the agent of accesses and the subject of messages.
  void act_as(std::uint32_t lane) const { context.agent.lane = lane; }
  /// A value that the step at hand leaves undefined.
  LaneValue undefined(Bits bits = 0) const {
    return code_.program.checks ? LaneValue::unknown(context.site, bits) : LaneValue{bits};
  }
  /// Reports an undefined value that has done harm.
  void report_undefined(std::string_view harm, Site origin) const;
  /// Reports the first active lane in which a pointer is undefined.
  void require_defined_pointer(Register pointer) const {
    if (const Mask lanes = (registers.marked(pointer) | registers.marked(pointer + 1)) & active())
        [[unlikely]] {
      act_as(first_lane(lanes));
      report_undefined("an undefined value decides the address",
                       registers.get({pointer, 64}, first_lane(lanes)).origin);
    }
  }

  // Control.
  /// Sends these lanes on, unless some that are parked come first.
  void jump(Label target, Mask lanes) {
    const std::uint32_t position = code_.program.positions[target];
    if (position < parked_.back().position) {
      position_ = position;
      activate(lanes);
    } else {
      park(target, lanes);
      resume();
    }
  }
  void park(Label target, Mask lanes) { park_at(code_.program.positions[target], lanes); }
  bool precedes(Label x, Label y) const {
    return code_.program.positions[x] < code_.program.positions[y];
  }
  /// Goes on with the first of the parked lanes. If there are none, the function returns.
  void resume();
  void call(Label entry) { enter(code_.program.positions[entry], position_, active()); }
  /// Runs a function to its end, in the middle of a collective step.
  void call_back(const Function& function, Mask lanes);
  /// Opens an undefined branch in the active lanes whose selector is undefined.
  void suspect(Scalar selector, Label join) {
    if (const Mask lanes = registers.marked(selector.range()) & active()) [[unlikely]] {
      undefined_branches.begin(lanes, registers.get(selector, first_lane(lanes)).origin, position_,
                               join);
    }
  }

  // Waiting.
  /// Runs `collective` once all invocations of the scope instance are here.
  void meet(Scope scope, const Step& step, Collective collective);
  /// An atomic has told its lanes a value, and changed nothing.
  void note_poll();

  // Waiting by the lane, for programs with `Units` and without `Call`.
  /// The step with which sleeping lanes go on.
  enum class Then : bool { next_step, same_step };
  /// The active lanes sleep, and others run meanwhile.
  void sleep(Then then);
  /// If the subgroup is running, this must be the last thing that its step does.
  void wake(Mask lanes);
  /// Those of `lanes` that sleep to take the step at hand again become active too.
  void rejoin(Mask lanes);

  // For the workgroup.
  void restart();
  /// Runs until it ends or waits.
  void run();
  State state() const { return state_; }
  bool meets_with(const Subgroup& other) const;
  /// Does the step that it waits at, and makes the scope instance ready.
  void lead(ScopeInstance& team);
  /// Of the step that it waits at.
  Site site() const { return code_.operations[position_ - 1].site; }
  bool has_atomics_ahead() const;
  void record(std::vector<Word>& state) const;

 private:
  static constexpr std::uint32_t stop = ~0U;  // as a place to return to

  /// Lanes, and the step at which they go on.
  struct Waiting {
    std::uint32_t position;
    Mask lanes;
  };

  template <bool Checks>
  void take_steps();
  void enter(std::uint32_t position, std::uint32_t return_to, Mask lanes);
  void park_at(std::uint32_t position, Mask lanes);
  void activate(Mask lanes) {
    if (lanes != active_.lanes) registers.select(active_, lanes);
  }

  const Code& code_;
  std::uint32_t index_;
  Mask present_;
  Selection active_;
  std::uint32_t position_ = 0;  // of the next step
  State state_ = State::finished;
  Collective awaited_ = nullptr;
  std::uint32_t polls_ = 0;
  bool in_callback_ = false;
  std::vector<Waiting> callers_;
  /// For each function under way a `stop`, and after it those of its lanes that are parked. The
  /// ones that come first in the code lie last.
  std::vector<Waiting> parked_;
  std::vector<Waiting> asleep_;
};

}  // namespace coopref::simt
