// Runs a program for the lanes of one subgroup.
//
// Lanes that branch apart are parked, and those whose block comes first in the code run first.
// Blocks lie in structured order, so lanes meet again at every merge block and continue target.
#pragma once

#include <unordered_map>

#include "emulator/spirv/program.h"

namespace coopref::spirv {

class Team;
class Workgroup;

/// Does one instruction for all invocations of a scope instance.
using Collective = std::function<void(Team&)>;

class Subgroup {
 public:
  /// `workgroup` is null while constants are computed.
  Subgroup(const Program& program, Context& model, Workgroup* workgroup, std::uint32_t index,
           std::uint32_t lanes, Mask present);

  Registers registers;
  Context& context;

  Workgroup& workgroup() const { return *workgroup_; }
  std::uint32_t index() const { return index_; }
  Mask present() const { return present_; }
  Mask active() const { return active_; }
  /// The lanes that will go on in this function later, and so must keep their values.
  Mask idle() const { return entered_ & ~active_; }

  /// Makes this lane the agent of accesses and the subject of messages.
  void act_as(std::uint32_t lane) const { context.agent.lane = lane; }

  void copy(Cell to, Range from) {
    for (std::uint32_t i = 0; i < from.count; ++i) registers.copy(to + i, from.first + i, idle());
  }
  /// Copies to a variable, which outlives the function's other values.
  void assign(Cell variable, Range from, Mask lanes) {
    for (std::uint32_t i = 0; i < from.count; ++i) {
      registers.copy(variable + i, from.first + i, present_ & ~lanes);
    }
    note_assigned({variable, from.count}, lanes);
  }

  // Control.
  void jump(Label target) {
    if (parked_.size() == first_parked_) {
      position_ = program_.positions[target];
    } else {
      park(target, active_);
      resume();
    }
  }
  void park(Label target, Mask lanes);
  /// Goes on with the first of the parked lanes. If there are none, the function returns.
  void resume();
  void call(const Function& function);
  /// Runs a callback to its end, in the middle of a collective operation.
  void call_back(const Function& function, Mask lanes);
  /// Runs `collective` once all invocations of the scope instance are here.
  void meet(Scope scope, const Collective& collective);

  // A branch on an undefined value puts its lanes in doubt until its paths have met again at
  // `end`. There, the variables that either path assigns become undefined.
  void doubt(Mask lanes, Label end);
  Mask in_doubt() const { return in_doubt_; }
  void note_assigned(Range variable, Mask lanes) {
    if ((lanes & in_doubt_) != 0) note_doubtful(variable, lanes & in_doubt_);
  }
  /// `chosen` are the values that depend on the path taken: phis, or a function's result.
  void settle(Label end, Range chosen);

  // For the workgroup.
  void restart();
  /// Runs until it ends, or waits for the other subgroups.
  void run();
  bool finished() const { return frames_.empty(); }
  const Collective* awaited() const { return awaited_; }
  bool waits_with(const Subgroup& other) const;
  /// Of the instruction that it waits at.
  std::uint32_t site() const { return program_.code[position_ - 1].site; }

 private:
  static constexpr std::uint32_t stop = ~0U;  // as a place to return to

  struct Frame {
    std::uint32_t position;
    Mask entered, active;
    std::size_t first_parked;
  };
  struct Parked {
    std::uint32_t position;
    Mask lanes;
  };
  struct Doubt {
    std::uint32_t start;
    Label end;
    Mask lanes;
  };

  void enter(std::uint32_t position, std::uint32_t return_to, Mask lanes);
  void note_doubtful(Range variable, Mask lanes);

  const Program& program_;
  Workgroup* workgroup_;
  std::uint32_t index_;
  Mask present_, entered_, active_;
  std::uint32_t position_ = 0;  // of the next step
  bool running_ = false;
  const Collective* awaited_ = nullptr;
  std::vector<Frame> frames_;  // the callers' states
  std::vector<Parked> parked_;
  std::size_t first_parked_ = 0;  // of this function
  Mask in_doubt_ = 0;
  std::vector<Doubt> doubts_;
  std::unordered_map<Cell, Mask> doubtful_;
};

}  // namespace coopref::spirv
