// NVIDIA's unit for approximate functions. docs/explanation/functions.md has its rule and evidence.
#pragma once

#include <cmath>
#include <span>

#include "coopref/approximate.h"
#include "emulator/numeric/format.h"

namespace coopref {

inline namespace v1 {
constexpr auto names(Approximation) {
  return name_list("rcp", "rsqrt", "sqrt", "ex2", "lg2", "sin", "cos", "tanh");
}
}  // namespace v1

/// 1 / (2 pi), as an f32.
inline constexpr double revolutions_per_radian = 0x1.45f306p-3;

/// A function as a quadratic on each of some segments. All coefficients are whole numbers.
struct QuadraticTable {
  std::vector<double> constant, linear, quadratic;  // by segment
};

struct FunctionUnit {
  QuadraticTable rcp, rsqrt, sqrt, ex2, lg2, sin, tanh;

  /// Whether it has the function for this type.
  static bool offers(Approximation function, Type type);

  /// On the bits of f32 values, in place. Subnormals count as zero, except in tanh.
  void apply(Approximation function, std::span<Bits> values) const;
  /// The same in a type that it offers.
  void apply(Approximation function, Type type, std::span<Bits> values) const;
};

}  // namespace coopref
