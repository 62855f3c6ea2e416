#include "emulator/numeric/format.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace coopref {
namespace {

using enum Format::Specials;

constexpr Format binary64 = format_of(Type::f64);

constexpr Bits ones(int count) { return (Bits{1} << count) - 1; }

}  // namespace

double to_double(Type type, Bits bits) {
  if (type == Type::f64) return std::bit_cast<double>(bits);
  if (!is_float(type)) return static_cast<double>(to_integer(type, bits));
  const Format& format = format_of(type);
  if (format.specials == fnuz && bits == format.sign_bit()) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  const Bits code = (bits & ~format.sign_bit()) >> format.unused_bits();
  const Bits fraction = code & ones(format.fraction_bits);
  const int field = static_cast<int>(code >> format.fraction_bits);
  double magnitude = 0;
  if (code > format.largest_code()) {
    magnitude = fraction == 0 ? std::numeric_limits<double>::infinity()
                              : std::numeric_limits<double>::quiet_NaN();
  } else {
    const auto significand =
        static_cast<std::int64_t>(fraction | (Bits{field != 0} << format.fraction_bits));
    magnitude = static_cast<double>(significand) *
                power_of_two(std::max(field, 1) - format.bias - format.fraction_bits);
  }
  return std::bit_cast<double>(std::bit_cast<Bits>(magnitude) | (bits >> (format.width - 1) << 63));
}

Bits from_double(Type type, double value, Rounding rounding) {
  if (std::isnan(value)) return default_nan(type);
  const auto word = std::bit_cast<Bits>(value);
  if (type == Type::f64) return word;
  const Format& format = format_of(type);
  const Bits sign = word >> 63 << (format.width - 1);
  const int exponent = static_cast<int>(word >> 52 & ones(11)) - binary64.bias;
  const int below_normal = std::max(format.min_exponent() - exponent, 0);
  const int dropped = 52 - format.fraction_bits + below_normal;
  const Bits zero = format.specials == fnuz ? 0 : sign;
  if (dropped > 53) return zero;

  Bits significand = (word & ones(52)) | Bits{1} << 52;
  if (rounding == Rounding::nearest_even) {
    significand += ones(dropped - 1) + (significand >> dropped & 1);
  }
  // The leading bit, and a carry out of it, add to the exponent field.
  const auto field = static_cast<Bits>(exponent + below_normal - format.min_exponent());
  const Bits code = (field << format.fraction_bits) + (significand >> dropped);
  if (code == 0) return zero;
  const bool stays_finite =
      format.specials == none || (rounding == Rounding::toward_zero && std::isfinite(value));
  // One past the largest code is the infinity or the NaN.
  const Bits limit = format.largest_code() + (stays_finite ? 0 : 1);
  return sign | std::min(code, limit) << format.unused_bits();
}

Bits default_nan(Type type) {
  const Format& format = format_of(type);
  if (format.specials == fnuz) return format.sign_bit();
  return ones(format.exponent_bits + format.fraction_bits) << format.unused_bits();
}

double highest_value(Type type) {
  const Format& format = format_of(type);
  if (is_float(type)) return to_double(type, format.largest_code() << format.unused_bits());
  return static_cast<double>(is_signed_integer(type) ? format.mask() >> 1 : format.mask());
}

double lowest_value(Type type) {
  if (is_float(type)) return -highest_value(type);
  return is_signed_integer(type) ? -highest_value(type) - 1 : 0;
}

std::string describe(Type type, Bits bits) {
  const std::string hex = fmt::format("0x{:0{}x}", bits, 2 * size_of(type));
  if (!is_float(type)) return fmt::format("{} ({})", hex, to_integer(type, bits));
  const double value = to_double(type, bits);
  // The shortest digits that identify the value among floats, not among doubles.
  return type == Type::f64 ? fmt::format("{} ({})", hex, value)
                           : fmt::format("{} ({})", hex, static_cast<float>(value));
}

}  // namespace coopref
