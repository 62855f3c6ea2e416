// What PTX's floats have beyond the machine's: rounding up and down, conversions that clamp, and
// the payloads of NaNs in f64.
#pragma once

#include "emulator/matrix/scalar_function.h"

namespace coopref::ptx {

enum class Direction : std::uint8_t { nearest, zero, down, up };

/// A sum, difference, product, quotient, root, fma or conversion in any direction; any other
/// function on floats to nearest.
Bits float_result(const ScalarFunction& function, Direction direction,
                  const ScalarOperands& operands);

Bits integer_to_float(const ScalarType& from, bool is_signed, Type to, Direction direction,
                      Bits bits);

/// It clamps (ISA 9.7.9.21).
Bits float_to_integer(const ScalarType& from, std::uint32_t width, bool is_signed,
                      Direction direction, Bits bits);

}  // namespace coopref::ptx
