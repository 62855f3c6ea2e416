// D = A * B + C on raw bits, summed as a matrix unit sums it.
#pragma once

#include <cstdint>
#include <span>

#include "emulator/numeric/format.h"
#include "emulator/numeric/scale.h"
#include "emulator/numeric/summation.h"

namespace coopref {

struct MulAddTypes {
  Type a, b, accumulator;
  bool operator==(const MulAddTypes&) const = default;
};
std::string format_as(MulAddTypes types);

/// A is M x K, B is K x N, C and D are M x N.
struct Shape {
  std::uint32_t m, n, k;
  bool operator==(const Shape&) const = default;
};

/// Throws Unsupported unless the rule is defined for these types.
void check_supported(const Summation& summation, MulAddTypes types);
void check_supported(const Summation& summation, Scaling scaling);

/// All four arrays are packed and row-major, and `d` may be `c`. The last block of K may be short.
/// `kept` makes A sparse: see Product::kept.
void mul_add(const Summation& summation, MulAddTypes types, Shape shape,
             std::span<const std::uint8_t> a, std::span<const std::uint8_t> b,
             std::span<const std::uint8_t> c, std::span<std::uint8_t> d,
             std::span<const std::uint8_t> kept = {});

}  // namespace coopref
