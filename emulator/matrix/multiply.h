// OpCooperativeMatrixMulAddKHR.
#pragma once

#include "emulator/matrix/context.h"
#include "emulator/matrix/matrix.h"

namespace coopref {

/// A * B + C, by the profile's form for `path`. The component types give the signedness.
Matrix mul_add(Context& context, const Matrix& a, const Matrix& b, const Matrix& c,
               bool saturating = false, std::string_view path = {});

}  // namespace coopref
