// When float results are the same on every device: plain values, and sums that no order rounds.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "emulator/numeric/mul_add.h"

namespace coopref {

constexpr double epsilon(Type type) { return power_of_two(-format_of(type).fraction_bits); }

inline bool is_subnormal(Type type, double value) {
  return value != 0 && std::abs(value) < power_of_two(format_of(type).min_exponent());
}

/// Zero or normal. Devices may flush or disregard all other values.
inline bool is_plain(Type type, double value) {
  return std::isfinite(value) && !is_subnormal(type, value);
}

/// The exponent of a value's lowest set bit. Zero has one above all others.
inline int quantum(double value) {
  constexpr int of_zero = 4096;
  const auto bits = std::bit_cast<Bits>(value);
  const int exponent = static_cast<int>(bits >> 52 & 0x7FF) - 1023;
  return value == 0 ? of_zero : exponent - 52 + std::countr_zero(bits | Bits{1} << 52);
}

inline bool has_exact_reciprocal(Type type, double value) {
  return value != 0 && is_plain(type, value) && is_plain(type, 1 / value) &&
         std::abs(value) == power_of_two(quantum(value));
}

/// Whether every partial sum of some terms is a plain value of `digits` bits, given the least
/// quantum among them and the sum of their magnitudes.
inline bool sums_exactly(Type type, int digits, int least_quantum, double magnitude) {
  return magnitude == 0 ||
         (least_quantum >= format_of(type).min_exponent() &&
          magnitude < power_of_two(least_quantum + digits) && magnitude <= highest_value(type));
}

/// The digits that matrix units keep while summing. Those of Ada and Hopper keep only 14 for
/// 8-bit inputs, whatever the accumulator.
constexpr int summed_digits(MulAddTypes types) {
  const int digits = format_of(types.accumulator).fraction_bits + 1;
  return size_of(types.a) == 1 ? std::min(digits, 14) : digits;
}

}  // namespace coopref
