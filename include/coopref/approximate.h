// A GPU's approximate functions, with its bits. See docs/explanation/functions.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "coopref/error.h"
#include "coopref/number.h"

namespace coopref::inline v1 {

/// The names are those of PTX, as in `ex2.approx.ftz.f32`.
enum class Approximation : std::uint8_t { rcp, rsqrt, sqrt, ex2, lg2, sin, cos, tanh };

}  // namespace coopref::inline v1

namespace coopref::core {

/// In place.
void approximate(const std::string& profile, Approximation function, Type type,
                 std::span<std::byte> elements);

}  // namespace coopref::core

namespace coopref::inline v1 {

/// The function of each element. Throws Unsupported if the profile lacks it for this type.
///     std::vector<float> y = approximate("sm90", Approximation::ex2, x);
template <Component T>
std::vector<T> approximate(const std::string& profile, Approximation function,
                           std::vector<T> elements) {
  core::approximate(profile, function, type_for<T>, std::as_writable_bytes(std::span(elements)));
  return elements;
}

}  // namespace coopref::inline v1
