// Which row kernel serves a step.
#pragma once

#include "emulator/simt/code.h"

namespace coopref::simt {

/// Gives the operation a kernel and its operands, if its step has one. With checks, a kernel may
/// write only the two `results`, whose undefined bits the subgroup then clears, and reads no
/// memory.
void choose_kernel(const Code& code, Operation& operation);

}  // namespace coopref::simt
