#pragma once

#include <functional>

#include "emulator/matrix/matrix.h"
#include "emulator/program/case.h"

namespace coopref {

/// What a case must compute on the profile's device.
struct Expectation {
  std::vector<Memory> arrays;  // as the launch leaves them
  Reliance reliance;

  Buffers buffers() const;
};

/// Sees the result of each collective statement, for each scope instance in turn.
using Observer = std::function<void(const Statement&, const Matrix&)>;

/// Runs a valid case. Throws Unsupported if the profile lacks what it needs, and
/// UndefinedBehavior at the first breach of a rule.
Expectation interpret(const Case& test, const Profile& profile, const Options& options = {},
                      const Observer& observer = {});

}  // namespace coopref
