#include "emulator/numeric/mul_add.h"

#include <algorithm>
#include <cmath>

#include "emulator/numeric/exact.h"

namespace coopref {
namespace {

using Values = std::span<const double>;

constexpr int no_exponent = -1000;

double round_to(Type type, double value, Rounding rounding = Rounding::nearest_even) {
  return to_double(type, from_double(type, value, rounding));
}

int exponent_of(Type type, double value) {
  return value == 0 ? no_exponent : std::max(std::ilogb(value), format_of(type).min_exponent());
}

int block_of(const ExactSum& rule) { return rule.block.value_or(INT32_MAX); }
int block_of(const RoundedSum& rule) { return rule.block; }
int block_of(const AlignedSum& rule) { return rule.block; }
int block_of(const WidenedSum& rule) { return 2 * rule.half.block; }

double step(const ExactSum&, MulAddTypes types, Values a, Values b, double c) {
  if (types.a == Type::f64 && a.size() == 1) return std::fma(a[0], b[0], c);
  double sum = c;
  for (std::size_t k = 0; k < a.size(); ++k) {
    const double product = a[k] * b[k];
    const double next = sum + product;
    if (types.a == Type::f64 || next - sum != product || next - product != sum) {
      return exact_dot(a, b, c, types.accumulator);
    }
    sum = next;
  }
  return round_to(types.accumulator, sum);
}

double step(const RoundedSum& rule, MulAddTypes types, Values a, Values b, double c) {
  const double least = std::ldexp(1, format_of(types.accumulator).min_exponent());
  const auto rounded = [&](double value) {
    value = round_to(types.accumulator, value);
    return rule.flush_subnormals && std::abs(value) < least ? 0 * value : value;
  };
  double sum = -0.0;
  for (std::size_t k = 0; k < a.size(); ++k) {
    sum = rounded(sum + rounded(rounded(a[k]) * rounded(b[k])));
  }
  return rounded(sum + rounded(c));
}

double step(const AlignedSum& rule, MulAddTypes types, Values a, Values b, double c) {
  double sum = c;
  for (std::size_t k = 0; k < a.size(); ++k) sum += a[k] * b[k];
  if (!std::isfinite(sum)) return sum;

  int top = std::max(exponent_of(types.accumulator, c), rule.exponent_floor.value_or(-400));
  for (std::size_t k = 0; k < a.size(); ++k) {
    top = std::max(top, exponent_of(types.a, a[k]) + exponent_of(types.b, b[k]));
  }
  const double scale = std::ldexp(1, rule.fraction_bits - top);
  sum = std::trunc(c * scale);
  for (std::size_t k = 0; k < a.size(); ++k) sum += std::trunc(a[k] * b[k] * scale);
  sum /= scale;
  if (std::abs(sum) >= 0x1p128) return sum * INFINITY;
  if (rule.result_fraction_bits && sum != 0) {
    const double unit =
        std::ldexp(1, exponent_of(types.accumulator, sum) - *rule.result_fraction_bits);
    sum = std::trunc(sum / unit) * unit;
  }
  return round_to(types.accumulator, sum, rule.rounding) + 0.0;
}

double step(const WidenedSum& rule, MulAddTypes types, Values a, Values b, double c) {
  double sum = 0;
  for (const std::size_t half : {0, 1}) {
    std::vector<double> some_a, some_b;
    for (std::size_t k = 0; k < a.size(); ++k) {
      if (k / 2 % 2 != half) continue;
      some_a.push_back(a[k]);
      some_b.push_back(b[k]);
    }
    sum = step(rule.half, {Type::f16, Type::f16, types.accumulator}, some_a, some_b, sum);
  }
  return round_to(types.accumulator, sum + c);
}

}  // namespace

void mul_add(const Summation& summation, MulAddTypes types, Shape shape,
             std::span<const std::uint8_t> a, std::span<const std::uint8_t> b,
             std::span<const std::uint8_t> c, std::span<std::uint8_t> d) {
  const std::size_t m = shape.m, n = shape.n, k = shape.k;
  const auto read = [](Type type, std::span<const std::uint8_t> array, std::size_t index) {
    return to_double(type, read_bits(&array[index * size_of(type)], size_of(type)));
  };
  std::vector<double> rows(m * k), columns(n * k);
  for (std::size_t i = 0; i < m * k; ++i) rows[i] = read(types.a, a, i);
  for (std::size_t i = 0; i < n * k; ++i) columns[i % n * k + i / n] = read(types.b, b, i);

  const Type type = types.accumulator;
  for (std::size_t i = 0; i < m * n; ++i) {
    const Values row = Values(rows).subspan(i / n * k, k);
    const Values column = Values(columns).subspan(i % n * k, k);
    double sum = read(type, c, i);
    Bits result = 0;
    if (is_float(type)) {
      const auto chain = [&](const auto& rule) {
        for (std::size_t at = 0; at < k; at += block_of(rule)) {
          const auto size = std::min<std::size_t>(block_of(rule), k - at);
          sum = step(rule, types, row.subspan(at, size), column.subspan(at, size), sum);
        }
      };
      std::visit(chain, summation);
      result = from_double(type, sum);
    } else {
      const auto word = [](double value) { return static_cast<Bits>(std::llround(value)); };
      result = word(sum);
      for (std::size_t at = 0; at < k; ++at) result += word(row[at]) * word(column[at]);
    }
    write_bits(&d[i * size_of(type)], size_of(type), result);
  }
}

}  // namespace coopref
