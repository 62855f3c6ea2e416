#include "emulator/numeric/sparse.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace coopref {
namespace {

/// It errs toward no for the formats that have no IEEE exponent of all ones.
bool has_finite_b(const Product& product) {
  const Bits special = from_double(product.types.b, INFINITY);
  for (std::size_t k = 0; k < product.k; ++k) {
    for (std::size_t column = 0; column < product.n; ++column) {
      if ((read_bits(product.b.at(k, column), product.b.size) & special) == special) return false;
    }
  }
  return true;
}

/// A rule that gives the same bits when zeros stand in for the elements that are not kept.
std::optional<Summation> rule_with_zeros(const Summation& summation, const Product& product) {
  if (!is_float(product.types.accumulator)) return summation;
  const auto* aligned = std::get_if<AlignedSum>(&summation);
  if (!aligned || aligned->run) return std::nullopt;
  AlignedSum doubled = *aligned;
  doubled.block *= 2;
  constexpr int longest_block = 64;  // that the kernels take
  if (doubled.block > longest_block || doubled.block % group_length(product.types.a) != 0 ||
      !has_finite_b(product)) {
    return std::nullopt;
  }
  return doubled;
}

void multiply_with_zeros(const Summation& summation, Product product) {
  Bytes bytes(product.m * product.k * product.a.size);
  const Strided<std::uint8_t> a{bytes.data(), product.k, product.a.size};
  for (std::size_t row = 0; row < product.m; ++row) {
    for (std::size_t k = 0; k < product.k; ++k) {
      const Bits mask = -Bits{*product.kept.at(row, k)};
      write_bits(a.at(row, k), a.size, read_bits(product.a.at(row, k), a.size) & mask);
    }
  }
  product.a = {a.data, a.columns, a.size};
  product.kept = {};
  multiply(summation, product);
}

/// The definition: each row is a dense product of its own, with the rows of B that it selects.
void multiply_row_by_row(const Summation& summation, const Product& product) {
  const std::size_t line = product.n * product.b.size;
  Bytes a(product.k * product.a.size), b(product.k * line);
  for (std::size_t row = 0; row < product.m; ++row) {
    Product dense = product.results(row, 0, 1, product.n);
    dense.k = 0;
    for (std::size_t k = 0; k < product.k; ++k) {
      if (*product.kept.at(row, k) == 0) continue;
      std::memcpy(&a[dense.k * product.a.size], product.a.at(row, k), product.a.size);
      std::copy_n(product.b.at(k, 0), line, b.data() + dense.k++ * line);
    }
    dense.a = {a.data(), dense.k, product.a.size};
    dense.b = {b.data(), product.n, product.b.size};
    dense.kept = {};
    multiply(summation, dense);
  }
}

}  // namespace

std::uint32_t group_length(Type a) { return size_of(a) >= 4 ? 2 : format_of(a).width == 4 ? 8 : 4; }

void keep_quarters(std::span<std::uint8_t> group, std::uint32_t first, std::uint32_t second) {
  for (std::size_t i = 0; i < group.size(); ++i) {
    const std::size_t quarter = 4 * i / group.size();
    group[i] = quarter == first || quarter == second;
  }
}

Bytes kept_elements(Type type, std::span<const std::uint8_t> a, std::size_t columns) {
  const std::uint32_t size = size_of(type), length = group_length(type);
  if (columns % length != 0) {
    throw InvalidInput(fmt::format("a sparse matrix of {} needs a multiple of {} columns, not {}",
                                   type, length, columns));
  }
  // Elements of 4 bits are kept in pairs.
  const std::uint32_t run = std::max(length / 4, 1U), runs = length / run;
  const Bits magnitude = is_float(type) ? format_of(type).sign_bit() - 1 : ~Bits{0};
  Bytes kept(a.size() / size);
  for (std::size_t first = 0; first < kept.size(); first += length) {
    const auto keep = [&](std::uint32_t i) { std::fill_n(&kept[first + i / run * run], run, 1); };
    const auto count = [&] { return std::ranges::count(std::span(&kept[first], length), 1); };
    for (std::uint32_t i = 0; i < length; ++i) {
      if ((read_bits(&a[(first + i) * size], size) & magnitude) != 0) keep(i);
    }
    if (count() > length / 2) {
      throw InvalidInput(fmt::format(
          "in row {}, at most {} of the {} {} from column {} on may be other than zero",
          first / columns, runs / 2, runs, run > 1 ? "pairs" : "elements", first % columns));
    }
    for (std::uint32_t i = 0; count() < length / 2; ++i) keep(i);
  }
  return kept;
}

void multiply_sparse(const Summation& summation, const Product& product) {
  // The kernels are several times as fast on many rows as on one.
  const std::optional<Summation> rule = rule_with_zeros(summation, product);
  rule ? multiply_with_zeros(*rule, product) : multiply_row_by_row(summation, product);
}

}  // namespace coopref
