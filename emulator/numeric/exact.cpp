#include "emulator/numeric/exact.h"

#include <algorithm>
#include <cmath>

#include <boost/multiprecision/cpp_int.hpp>

namespace coopref {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                              boost::multiprecision::et_off>;

/// significand * 2^exponent
struct Dyadic {
  Integer significand;
  int exponent = 0;

  explicit Dyadic(double finite) {
    significand = static_cast<std::int64_t>(std::ldexp(std::frexp(finite, &exponent), 53));
    exponent -= 53;
  }

  void add_product(const Dyadic& a, const Dyadic& b) {
    const int product_exponent = a.exponent + b.exponent;
    const int lowest = std::min(exponent, product_exponent);
    significand <<= exponent - lowest;
    significand += a.significand * b.significand << (product_exponent - lowest);
    exponent = lowest;
  }
};

double round_to(Type type, const Dyadic& value) {
  const Format& format = format_of(type);
  Integer magnitude = abs(value.significand);
  const int lead = static_cast<int>(msb(magnitude)) + value.exponent;
  const int last =
      std::max(std::max(lead, format.min_exponent()) - format.fraction_bits, value.exponent);
  if (const int dropped = last - value.exponent; dropped > 0) {
    magnitude += (Integer(1) << (dropped - 1)) - (bit_test(magnitude, dropped) ? 0 : 1);
    magnitude >>= dropped;
  }
  const double rounded = std::ldexp(static_cast<double>(magnitude), last);
  // Only an overflow is left for from_double to find.
  return to_double(type, from_double(type, value.significand < 0 ? -rounded : rounded));
}

}  // namespace

double exact_dot(std::span<const double> a, std::span<const double> b, double c, Type type) {
  double special = std::isfinite(c) ? 0 : c;
  bool all_negative = std::signbit(c);
  for (std::size_t k = 0; k < a.size(); ++k) {
    if (!std::isfinite(a[k]) || !std::isfinite(b[k])) special += a[k] * b[k];
    all_negative &= std::signbit(a[k]) != std::signbit(b[k]);
  }
  if (special != 0) return special;

  Dyadic sum(c);
  for (std::size_t k = 0; k < a.size(); ++k) sum.add_product(Dyadic(a[k]), Dyadic(b[k]));
  if (sum.significand == 0) return all_negative ? -0.0 : 0.0;
  return round_to(type, sum);
}

}  // namespace coopref
