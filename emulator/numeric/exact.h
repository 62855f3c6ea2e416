// Sums with no rounding on the way, in big integers: slow, and right for every input.
#pragma once

#include <cstddef>

#include "emulator/numeric/product.h"

namespace coopref {

/// The value of one result of a float product, with IEEE's zeros and infinities.
double exact_result(const ExactSum& rule, const Product& product, std::size_t row,
                    std::size_t column);

}  // namespace coopref
