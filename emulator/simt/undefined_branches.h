// What follows from a branch on an undefined value.
#pragma once

#include <unordered_map>

#include "emulator/simt/registers.h"

namespace coopref::simt {

/// Such a branch stays open in its lanes until its paths have joined again. There, the variables
/// that either path assigns become undefined. Meanwhile, so is all that those lanes store.
class UndefinedBranches {
 public:
  explicit UndefinedBranches(const Program& program) : program_(program) {}

  Mask lanes() const { return lanes_; }
  Site origin(std::uint32_t lane) const;
  /// The value as this lane stores it.
  LaneValue stored(std::uint32_t lane, const LaneValue& value) const {
    return has_lane(lanes_, lane) ? LaneValue::unknown(origin(lane), value.bits) : value;
  }

  /// The branch lies just before `position`.
  void begin(Mask lanes, Site origin, std::uint32_t position, Label join);
  void note_assigned(Range variable, Mask lanes);
  /// Notes the known variable that the step assigns, if any.
  void note_step(std::uint32_t position, Mask lanes);
  void join_paths(Registers& registers, const JoinPaths& step, Mask active);
  void clear();

 private:
  struct OpenBranch {
    std::uint32_t start;
    Label join;
    Mask lanes;
    Site origin;
  };

  /// Of the steps from `first` up to `end`.
  std::span<const Program::Assignment> assignments(std::uint32_t first, std::uint32_t end) const;

  const Program& program_;
  Mask lanes_ = 0;
  std::vector<OpenBranch> open_;
  std::unordered_map<Register, Mask> assigned_;
};

}  // namespace coopref::simt
