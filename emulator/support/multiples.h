#pragma once

#include <concepts>

namespace coopref {

/// How many units cover the count. Their sum must fit the type.
constexpr auto divide_up(std::unsigned_integral auto count, std::unsigned_integral auto unit) {
  return (count + unit - 1) / unit;
}

/// The least multiple of the unit that is no less than the count.
constexpr auto round_up(std::unsigned_integral auto count, std::unsigned_integral auto unit) {
  return divide_up(count, unit) * unit;
}

}  // namespace coopref
