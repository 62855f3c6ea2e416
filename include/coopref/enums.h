// The specifications' enumerations, in their words.
#pragma once

#include <cstdint>

namespace coopref {

/// Who holds a matrix together.
enum class Scope : std::uint8_t { subgroup, workgroup };

/// A matrix's place in A * B + C.
enum class Use : std::uint8_t { a, b, accumulator };

/// Whether rows or columns are consecutive in a strided load or store.
enum class MemoryLayout : std::uint8_t { row_major, column_major };

/// Which elements a reduction combines.
enum class ReduceMask : std::uint8_t { row, column, row_and_column, two_by_two };

/// What a tensor access does with a coordinate outside the tensor. See docs/explanation/tensors.md.
enum class ClampMode : std::uint8_t { undefined, constant, clamp_to_edge, repeat, repeat_mirrored };

}  // namespace coopref
