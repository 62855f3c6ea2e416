// Number formats as parameters over raw bits, and the one place where values are rounded to them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "coopref/type.h"
#include "emulator/support/names.h"

namespace coopref {

static_assert(std::endian::native == std::endian::little, "GPU memory is little-endian");

/// A value of any type, in the low bits; the others are zero.
using Bits = std::uint64_t;
using Bytes = std::vector<std::uint8_t>;

constexpr auto names(Type) {
  return name_list("f64", "f32", "tf32", "f16", "bf16", "e4m3", "e5m2", "e4m3fnuz", "e5m2fnuz",
                   "e3m2", "e2m3", "e2m1", "s32", "u32", "s16", "u16", "s8", "u8", "s4", "u4");
}

struct Format {
  enum class Kind : std::uint8_t { floating, signed_integer, unsigned_integer };
  enum class Specials : std::uint8_t {
    none,
    ieee,      // the top exponent holds the infinities and NaNs
    nan_only,  // no infinity; only all ones, of either sign, is NaN
    fnuz,      // no infinity; the code of -0 is the only NaN
  };

  Kind kind;
  int width;  // of the stored word; tf32 leaves its low 13 bits unused
  int exponent_bits = 0;
  int fraction_bits = 0;
  int bias = 0;
  Specials specials = Specials::none;

  constexpr int min_exponent() const { return 1 - bias; }
  constexpr int unused_bits() const { return width - 1 - exponent_bits - fraction_bits; }
  constexpr Bits mask() const { return ~Bits{0} >> (64 - width); }
  constexpr Bits sign_bit() const { return Bits{1} << (width - 1); }

  /// The exponent and fraction fields of the largest finite value.
  constexpr Bits largest_code() const {
    const Bits codes = Bits{1} << (exponent_bits + fraction_bits);
    if (specials == Specials::ieee) return codes - (Bits{1} << fraction_bits) - 1;
    return codes - (specials == Specials::nan_only ? 2 : 1);
  }
  constexpr int max_exponent() const {
    return static_cast<int>(largest_code() >> fraction_bits) - bias;
  }
};

namespace detail {
inline constexpr auto formats = [] {
  using enum Format::Kind;
  using enum Format::Specials;
  return std::to_array<Format>({
      {floating, 64, 11, 52, 1023, ieee},
      {floating, 32, 8, 23, 127, ieee},
      {floating, 32, 8, 10, 127, ieee},
      {floating, 16, 5, 10, 15, ieee},
      {floating, 16, 8, 7, 127, ieee},
      {floating, 8, 4, 3, 7, nan_only},
      {floating, 8, 5, 2, 15, ieee},
      {floating, 8, 4, 3, 8, fnuz},
      {floating, 8, 5, 2, 16, fnuz},
      {floating, 6, 3, 2, 3, none},
      {floating, 6, 2, 3, 1, none},
      {floating, 4, 2, 1, 1, none},
      {signed_integer, 32},
      {unsigned_integer, 32},
      {signed_integer, 16},
      {unsigned_integer, 16},
      {signed_integer, 8},
      {unsigned_integer, 8},
      {signed_integer, 4},
      {unsigned_integer, 4},
  });
}();
static_assert(formats.size() == names(Type{}).size());
}  // namespace detail

constexpr const Format& format_of(Type type) { return detail::formats[static_cast<int>(type)]; }
constexpr bool is_float(Type type) { return format_of(type).kind == Format::Kind::floating; }
constexpr bool is_signed_integer(Type type) {
  return format_of(type).kind == Format::Kind::signed_integer;
}
/// Bytes that one value takes in an array.
constexpr std::uint32_t size_of(Type type) { return (format_of(type).width + 7) / 8; }

inline Bits read_bits(const std::uint8_t* from, std::uint32_t size) {
  const auto read = [&](auto word) -> Bits {
    std::memcpy(&word, from, sizeof word);
    return word;
  };
  if (size == 4) return read(std::uint32_t{});
  if (size == 2) return read(std::uint16_t{});
  return size == 1 ? *from : read(std::uint64_t{});
}

inline void write_bits(std::uint8_t* to, std::uint32_t size, Bits bits) {
  // Constant sizes, so that each copy is one instruction.
  switch (size) {
    case 1:
      std::memcpy(to, &bits, 1);
      break;
    case 2:
      std::memcpy(to, &bits, 2);
      break;
    case 4:
      std::memcpy(to, &bits, 4);
      break;
    default:
      std::memcpy(to, &bits, 8);
  }
}

enum class Rounding : std::uint8_t { nearest_even, toward_zero };
constexpr auto names(Rounding) { return name_list("nearest-even", "toward-zero"); }

/// 2 to a power from -1022 to 1023; beyond these, the nearer of them.
constexpr double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<Bits>(std::clamp(exponent, -1022, 1023) + 1023) << 52);
}

/// The value of an integer's bits.
constexpr std::int64_t to_integer(Type type, Bits bits) {
  const int spare = 64 - format_of(type).width;
  return is_signed_integer(type) ? static_cast<std::int64_t>(bits << spare) >> spare
                                 : static_cast<std::int64_t>(bits);
}

/// The exact value, for every type. The unused bits of tf32 are ignored.
double to_double(Type type, Bits bits);

/// Rounds to a float type as IEEE 754 does. A format without infinity has NaN in its place, and
/// one with neither saturates. Every NaN becomes `default_nan`.
Bits from_double(Type type, double value, Rounding rounding = Rounding::nearest_even);

/// The positive NaN with all other bits set, which is NVIDIA's. A fnuz format has only one NaN,
/// and a format with none gives its largest value.
Bits default_nan(Type type);

/// The finite range of any type.
double lowest_value(Type type);
double highest_value(Type type);

/// Bits and value together, as in "0x3c00 (1)".
std::string describe(Type type, Bits bits);

}  // namespace coopref
