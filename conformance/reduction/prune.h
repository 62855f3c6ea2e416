#pragma once

#include "emulator/program/case.h"

namespace coopref {

/// Removes the statements whose results reach no array, then all that nothing names any more, and
/// renumbers the rest.
void prune(Case& test);

}  // namespace coopref
