// OpCooperativeMatrixMulAddKHR.
#pragma once

#include "emulator/matrix/context.h"
#include "emulator/matrix/matrix.h"

namespace coopref {

/// A * B + C, by the profile's form for `path`. The component types give the signedness.
/// With `kept`, which has a byte for each element of A, the product is sparse: see Product::kept.
Matrix mul_add(Context& context, const Matrix& whole_a, const Matrix& b, const Matrix& c,
               bool saturating = false, std::string_view path = {},
               std::span<const std::uint8_t> kept = {});

}  // namespace coopref
