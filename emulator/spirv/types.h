// The instructions that declare types.
#pragma once

#include "emulator/spirv/builder.h"

namespace coopref::spirv {

/// False if the instruction declares no type that the executor knows.
bool declare_type(Builder& builder, const Instruction& in);
/// Needs the program's launch.
void declare_matrix_type(Builder& builder, const Instruction& in);
/// Reports a type of cooperative vector that the profile does not list.
void check_vector_type(Builder& b, const DataType& type);

}  // namespace coopref::spirv
