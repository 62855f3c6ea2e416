#include "emulator/numeric/gemm_order.h"

#include <algorithm>
#include <cmath>

#include "emulator/numeric/float_environment.h"
#include "emulator/numeric/kernels/kernels.h"

namespace coopref {
namespace {

/// A carry may run into the exponent. The low bits stay, since the instruction ignores them.
std::uint32_t rounded_to_tf32(std::uint32_t word, Tf32Rounding rounding) {
  constexpr std::uint32_t half = 0x1000, infinity = 0x7F800000, quiet = 0x400000;
  if ((word & ~(1U << 31)) > infinity) return word | quiet;
  return word + (rounding == Tf32Rounding::nearest_away ? half : half - 1 + (word >> 13 & 1));
}

/// The results of some rows and columns, while they are summed in `Sum`.
template <class Sum>
class OrderedProduct {
 public:
  OrderedProduct(const Summation& summation, const Product& product, const GemmOrder& order,
                 const std::optional<Epilogue>& epilogue, Type result_type)
      : summation_(summation),
        product_(product),
        order_(order),
        epilogue_(epilogue),
        result_type_(result_type) {}

  void write() const {
    const Values values = order_.split_k_reduction == SplitKReduction::in_place
                              ? added_in_place()
                              : added_at_the_end();
    each([&](std::size_t i, std::size_t row, std::size_t column) {
      write_bits(product_.d.at(row, column), product_.d.size, from_double(result_type_, values[i]));
    });
  }

 private:
  using Values = std::vector<Sum>;

  void each(auto visit) const {
    for (std::size_t row = 0, i = 0; row < product_.m; ++row) {
      for (std::size_t column = 0; column < product_.n; ++column) visit(i++, row, column);
    }
  }

  /// Folds the results of `part(terms)` in rising order. Only the first part starts from C.
  static Values fold_parts(const Product& whole, std::optional<std::size_t> size, auto part,
                           auto add) {
    const std::size_t length = size.value_or(whole.k);
    Values total = part(whole.terms(0, length), true);
    for (std::size_t first = length; first < whole.k; first += length) {
      Product terms = whole.terms(first, length);
      terms.c = {};
      std::ranges::transform(total, part(terms, false), total.begin(), add);
    }
    return total;
  }

  Values chain(Product terms) const {
    const Type accumulator = terms.types.accumulator;
    Bytes carried;
    if (const std::size_t leftover = order_.leftover(terms.k)) {
      carried.resize(terms.m * terms.n * size_of(accumulator));
      terms.d = {carried.data(), terms.n, size_of(accumulator)};
      multiply(summation_, terms.terms(0, leftover));
      terms = terms.terms(leftover, terms.k);
      terms.c = {carried.data(), terms.n, size_of(accumulator)};
    }
    Values values(terms.m * terms.n);
    terms.d = {reinterpret_cast<std::uint8_t*>(values.data()), terms.n, sizeof(Sum)};
    terms.d_type = sizeof(Sum) == size_of(accumulator) ? accumulator : Type::f32;
    multiply(summation_, terms);
    return values;
  }

  Values part_of_split(const Product& terms) const {
    return fold_parts(
        terms, order_.promote_every, [&](const Product& part, bool) { return chain(part); },
        std::plus());
  }

  Sum rounded(Sum value) const {
    return static_cast<Sum>(to_double(result_type_, from_double(result_type_, value)));
  }

  Values added_at_the_end() const {
    const auto part = [&](const Product& terms, bool) {
      Values values = part_of_split(terms);
      if (order_.split_k_reduction == SplitKReduction::output_type) {
        for (Sum& value : values) value = rounded(value);
      }
      return values;
    };
    return finished(fold_parts(product_, order_.split_k_size, part, std::plus()));
  }

  /// The first part takes the epilogue.
  Values added_in_place() const {
    const auto alpha = static_cast<Sum>(epilogue_ ? epilogue_->alpha : 1);
    const auto part = [&](const Product& terms, bool first) {
      return first ? finished(part_of_split(terms)) : part_of_split(terms);
    };
    return fold_parts(product_, order_.split_k_size, part,
                      [&](Sum total, Sum value) { return std::fma(alpha, value, rounded(total)); });
  }

  Values finished(Values sums) const {
    if (!epilogue_) return sums;
    const auto alpha = static_cast<Sum>(epilogue_->alpha), beta = static_cast<Sum>(epilogue_->beta);
    const EpilogueRounding rounding = order_.epilogue.value_or(EpilogueRounding::fuse_alpha);
    each([&](std::size_t i, std::size_t row, std::size_t column) {
      Sum value = alpha * sums[i];
      if (rounding == EpilogueRounding::round_first) value = rounded(value);
      if (epilogue_->c.array.data) {
        const auto c = static_cast<Sum>(epilogue_->c.at(row, column));
        value = rounding == EpilogueRounding::fuse_alpha ? std::fma(alpha, sums[i], beta * c)
                                                         : std::fma(beta, c, value);
      }
      if (epilogue_->bias.array.data) value += static_cast<Sum>(epilogue_->bias.at(row, column));
      sums[i] = value;
    });
    return sums;
  }

  const Summation& summation_;
  const Product& product_;
  const GemmOrder& order_;
  const std::optional<Epilogue>& epilogue_;
  Type result_type_;
};

}  // namespace

RoundedOperands::RoundedOperands(const Product& product, std::optional<Tf32Rounding> rounding)
    : product_(product) {
  if (!rounding || rounding == Tf32Rounding::toward_zero) return;
  const auto round = [&](Strided<const std::uint8_t>& array, std::size_t rows, std::size_t columns,
                         std::vector<std::uint32_t>& words) {
    words.resize(rows * columns);
    for (std::size_t row = 0; row < rows && columns > 0; ++row)
      std::memcpy(&words[row * columns], array.at(row, 0), 4 * columns);
    for (std::uint32_t& word : words) word = rounded_to_tf32(word, *rounding);
    array = {reinterpret_cast<const std::uint8_t*>(words.data()), columns, 4};
  };
  round(product_.a, product.m, product.k, a_);
  round(product_.b, product.k, product.n, b_);
}

void multiply(const Summation& summation, const Product& product, const GemmOrder& order,
              const std::optional<Epilogue>& epilogue, Type result_type) {
  const Type accumulator = product.types.accumulator;
  // Integers wrap, so they come out the same in any order.
  if (!is_float(accumulator)) return multiply(summation, product);
  const bool one_chain = order.split_k_size.value_or(product.k) >= product.k &&
                         order.promote_every.value_or(product.k) >= product.k &&
                         order.leftover(product.k) == 0;
  const DefaultFloatEnvironment environment;
  for (std::size_t row = 0; row < product.m; row += kernel_rows) {
    for (std::size_t column = 0; column < product.n; column += kernel_columns) {
      const RoundedOperands operands(product.results(row, column, kernel_rows, kernel_columns),
                                     order.tf32_rounding);
      const auto finish = epilogue ? std::optional(epilogue->from(row, column)) : std::nullopt;
      if (one_chain && !epilogue && result_type == accumulator) {
        multiply(summation, operands.product());
      } else if (accumulator == Type::f64) {
        OrderedProduct<double>(summation, operands.product(), order, finish, result_type).write();
      } else {
        OrderedProduct<float>(summation, operands.product(), order, finish, result_type).write();
      }
    }
  }
}

}  // namespace coopref
