// The formats and summation rules stated a second time, as docs/explanation/arithmetic.md words
// them, in big integers. Of the product it uses the parameter types and no code.
#pragma once

#include <optional>
#include <vector>

#include "emulator/numeric/mul_add.h"

namespace coopref::reference {

struct Dot {
  MulAddTypes types;
  std::vector<Bits> a, b;
  Bits c = 0;
  std::optional<Scaling> scaling;
  std::vector<Bits> a_scales, b_scales;
};

/// Where the rule leaves the NaN open, it is the positive one with all bits set.
Bits result(const Summation& summation, const Dot& dot);

/// IEEE 754 conversion between float types, with NaN as above.
Bits convert(Type from, Bits bits, Type to, Rounding rounding = Rounding::nearest_even);

}  // namespace coopref::reference
