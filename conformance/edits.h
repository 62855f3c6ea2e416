// The changes that the shrinker tries. They are blind: it checks what comes out.
#pragma once

#include <functional>
#include <map>

#include "emulator/matrix/matrix.h"
#include "emulator/program/case.h"

namespace coopref {

/// The first result of each statement that ran.
using ObservedValues = std::map<const Statement*, Matrix>;

/// Each applies to a copy of `test`.
std::vector<std::function<void(Case&)>> edits_for(const Case& test, const ObservedValues& values);

}  // namespace coopref
