// OpVariable: built-ins, private and local variables, shared memory, and the host's resources.
#pragma once

#include "emulator/spirv/builder.h"

namespace coopref::spirv {

void declare_global(Builder& builder, const Instruction& in);
/// The input variables, which need the program's launch.
void declare_built_ins(Builder& builder);

/// A variable in registers, which gets its first value where the instruction stands.
void declare_local(Builder& builder, const Instruction& in);

}  // namespace coopref::spirv
