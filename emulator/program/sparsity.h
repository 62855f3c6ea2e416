// Which elements of A a sparse multiply-add of a case keeps. See docs/reference/cases.md.
#pragma once

#include "emulator/profiles/matrix_type.h"

namespace coopref {

/// A byte for each element, as Product::kept has. Every `sparsity` gives valid metadata, and 0
/// keeps the first half of each group.
Bytes kept_by(std::uint32_t sparsity, const MatrixType& a);

}  // namespace coopref
