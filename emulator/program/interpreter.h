#pragma once

#include <functional>

#include "emulator/matrix/matrix.h"
#include "emulator/program/case.h"

namespace coopref {

/// What a case must compute on the profile's device.
struct Expectation {
  std::vector<Memory> arrays;  // as the launch leaves them
  Portability portability;

  Buffers buffers() const;
};

class Frame;

/// Takes the place of `frame.perform(statement)`, to watch a run or to plant a fault in it.
using StatementHook = std::function<void(Frame& frame, const Statement& statement)>;

/// A few minutes' worth. docs/reference/limits.md says what a step is.
inline constexpr std::uint64_t max_case_steps = 4'000'000'000;

/// Runs a valid case. Throws Unsupported if the profile lacks what it needs or the steps run out,
/// and UndefinedBehavior at the first breach of a rule.
Expectation interpret(const Case& test, const Profile& profile, const Options& options = {},
                      const StatementHook& performer = {},
                      std::uint64_t max_steps = max_case_steps);

}  // namespace coopref
