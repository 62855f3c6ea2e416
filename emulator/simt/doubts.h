// What follows from a branch on an undefined value.
#pragma once

#include <unordered_map>

#include "emulator/simt/registers.h"

namespace coopref::simt {

/// Such a branch puts its lanes in doubt until its paths have joined again. There, the variables
/// that either path assigns become undefined. Meanwhile, so is all that those lanes store.
class Doubts {
 public:
  explicit Doubts(const Program& program) : program_(program) {}

  Mask lanes() const { return lanes_; }
  Site origin(std::uint32_t lane) const;
  /// The value as this lane stores it.
  Datum stored(std::uint32_t lane, const Datum& value) const {
    return has_lane(lanes_, lane) ? Datum::unknown(origin(lane), value.bits) : value;
  }

  /// The branch lies just before `position`.
  void begin(Mask lanes, Site origin, std::uint32_t position, Label join);
  void note_assigned(Range variable, Mask lanes);
  /// Notes the known variables that the steps from `first` up to `end` assign.
  void note_steps(std::uint32_t first, std::uint32_t end, Mask lanes);
  void settle(Registers& registers, const Settle& step, Mask active);
  void clear();

 private:
  struct Doubt {
    std::uint32_t start;
    Label join;
    Mask lanes;
    Site origin;
  };

  const Program& program_;
  Mask lanes_ = 0;
  std::vector<Doubt> open_;
  std::unordered_map<Register, Mask> assigned_;
};

}  // namespace coopref::simt
