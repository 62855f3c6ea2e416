// Operands that tell summation rules apart. A seed gives the same ones on every machine.
#pragma once

#include <cstdint>

#include "emulator/numeric/mul_add.h"

namespace coopref {

enum class Hardship : std::uint8_t {
  near_one,
  medium_range,
  any_finite,
  tiny,        // sums around the accumulator's subnormals
  huge,        // sums around its overflow
  sparse,      // mostly zeros of either sign
  specials,    // some NaNs, infinities and subnormals among ordinary values
  cancelling,  // pairs of products nearly cancel, so that the lowest bits show
  one_sign,    // long significands with one exponent, so that carries pile up
  few_bits,    // sums land on ties
  faint,       // the least subnormal or half of it, and one product far below that
  buried,      // small products beside two large ones that cancel, so that the cut shows
};
constexpr auto names(Hardship) {
  return name_list("near-one", "medium-range", "any-finite", "tiny", "huge", "sparse", "specials",
                   "cancelling", "one-sign", "few-bits", "faint", "buried");
}

/// Packed and row-major.
struct MulAddInputs {
  Bytes a, b, c;
};

MulAddInputs hard_inputs(MulAddTypes types, Shape shape, Hardship hardship, std::uint64_t seed);

}  // namespace coopref
