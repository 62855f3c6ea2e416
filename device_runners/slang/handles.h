#pragma once

#include "emulator/program/case.h"

namespace coopref {

/// The handle by which Slang reaches the array: its own, or where that cannot make all of its
/// accesses, the next that can.
Handle handle_of(const Program& program, ArrayId array);

}  // namespace coopref
