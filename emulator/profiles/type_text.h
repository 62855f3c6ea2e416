// Shapes and types as flags, cases and profiles write them.
#pragma once

#include "emulator/profiles/capabilities.h"

namespace coopref {

inline constexpr std::uint32_t max_matrix_extent = 4096;

/// M, N and K, as in "16x8x16".
Shape parse_shape(std::string_view text);

/// The types of A, B and the accumulator, as in "f16,f16,f32".
MulAddTypes parse_types(std::string_view text);

/// A matrix type from its text form, such as "f16 16x8 A subgroup".
MatrixType parse_matrix_type(std::string_view text);

}  // namespace coopref
