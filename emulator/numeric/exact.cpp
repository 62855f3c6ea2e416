#include "emulator/numeric/exact.h"

#include <algorithm>
#include <cmath>
#include <vector>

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

/// c + sum(a[k] * b[k]), rounded once to nearest even.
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

}  // namespace

double exact_result(const ExactSum& rule, const Product& product, std::size_t row,
                    std::size_t column) {
  const auto read = [](Type type, Strided<const std::uint8_t> array, std::size_t i, std::size_t j) {
    return to_double(type, read_bits(array.at(i, j), array.size));
  };
  const auto scale = [&](Strided<const std::uint8_t> array, std::size_t i, std::size_t j) {
    return scale_table(product.scaling->type)[*array.at(i, j)].value;
  };
  const Type accumulator = product.types.accumulator;
  double sum = product.c.data ? read(accumulator, product.c, row, column) : 0;
  std::vector<double> a, b;
  for (std::size_t k = 0; k < product.k; ++k) {
    a.push_back(read(product.types.a, product.a, row, k));
    b.push_back(read(product.types.b, product.b, k, column));
    if (product.scaling) {
      a.back() *= scale(product.a_scales, row, k / product.scaling->size);
      b.back() *= scale(product.b_scales, k / product.scaling->size, column);
    }
    if (std::ssize(a) == rule.block || k + 1 == product.k) {
      sum = exact_dot(a, b, sum, accumulator);
      a.clear();
      b.clear();
    }
  }
  return sum;
}

}  // namespace coopref
