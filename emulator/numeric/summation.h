// How matrix units sum the products of one result element: a few families, with parameters.
#pragma once

#include <variant>

namespace coopref {

/// The exact sum, rounded once to nearest even. Integers wrap.
struct ExactSum {};

using Summation = std::variant<ExactSum>;

/// Whether the family says which NaN a result is.
bool fixes_nan(const Summation& summation);

}  // namespace coopref
