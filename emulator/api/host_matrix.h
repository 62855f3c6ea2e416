// Shapes of callers' matrices, and differences between them.
#pragma once

#include "coopref/gemm.h"

namespace coopref {

/// Throws InvalidInput unless `got` has this shape, or one of the two is flat and as long.
void check_result_shape(const HostMatrix& got, const std::vector<std::size_t>& shape);

/// How many elements differ, and the first of them. With `any_nan`, all NaNs are equal.
std::optional<std::string> first_difference(const HostMatrix& got, const HostMatrix& expected,
                                            bool any_nan);

}  // namespace coopref
