// The instructions that declare types.
#pragma once

#include "emulator/spirv/builder.h"

namespace coopref::spirv {

/// False if the instruction declares no type that the executor knows.
bool declare_type(Builder& builder, const Instruction& in);
/// Needs the program's launch.
const DataType& declare_matrix_type(Builder& builder, const Instruction& in);

/// The registers of a tensor layout or view: so many arrays of one for each axis, then the rest.
constexpr std::uint32_t layout_cells(std::uint32_t rank) { return 5 * rank + 1; }
constexpr std::uint32_t view_cells(std::uint32_t rank) { return 2 * rank + 4; }

}  // namespace coopref::spirv
