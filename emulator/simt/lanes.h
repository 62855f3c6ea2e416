// Lanes, and the registers that hold a word for each.
#pragma once

#include <bit>
#include <cstdint>

#include "emulator/numeric/format.h"

namespace coopref::simt {

/// A bit for each lane of a subgroup.
using Mask = std::uint64_t;

inline constexpr std::uint32_t max_lanes = 64;

constexpr Mask lane_bit(std::uint32_t lane) { return Mask{1} << lane; }
constexpr Mask first_lanes(std::uint32_t count) {
  return count == 0 ? 0 : ~Mask{0} >> (64 - count);
}
constexpr bool has_lane(Mask lanes, std::uint32_t lane) { return (lanes >> lane & 1) != 0; }
constexpr std::uint32_t first_lane(Mask lanes) { return std::countr_zero(lanes); }

template <class Visit>
void for_lanes(Mask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(first_lane(lanes));
}

/// As on a GPU, a register holds 32 bits for each lane. A narrower value is extended with zeros,
/// and a wider one takes two registers, the low word first. So moves need no types.
using Word = std::uint32_t;
using Register = std::uint32_t;

/// The words of one register lie side by side in a row, which is a whole number of vectors.
constexpr std::uint32_t row_length(std::uint32_t lanes) { return std::max(lanes, 16U); }

struct Range {
  Register first = 0;
  std::uint32_t count = 0;

  Register end() const { return first + count; }
  bool operator==(const Range&) const = default;
  bool overlaps(const Range& other) const { return first < other.end() && other.first < end(); }
};

/// A value of up to 64 bits in registers. An operand that is absent has no bits.
struct Scalar {
  Register first = 0;
  std::uint32_t width = 0;

  std::uint32_t words() const { return (width + 31) / 32; }
  Range range() const { return {first, words()}; }
  Bits mask() const { return first_lanes(width); }
};

/// An instruction of the source, as the front end numbers them.
using Site = std::uint32_t;

}  // namespace coopref::simt
