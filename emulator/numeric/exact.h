// Dot products with no rounding on the way, in big integers.
#pragma once

#include <span>

#include "emulator/numeric/format.h"

namespace coopref {

/// c + sum(a[k] * b[k]), rounded once to nearest even in `type`, with IEEE's zeros and infinities.
double exact_dot(std::span<const double> a, std::span<const double> b, double c, Type type);

}  // namespace coopref
