#include "emulator/explain/accuracy.h"

#include <cmath>

#include "emulator/numeric/float_environment.h"

namespace coopref {
namespace {

/// A row-major matrix of doubles.
struct Table {
  std::size_t rows, columns;
  std::vector<double> values;

  Table(std::size_t row_count, std::size_t column_count, auto at)
      : rows(row_count), columns(column_count) {
    values.reserve(rows * columns);
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < columns; ++j) values.push_back(at(i, j));
    }
  }

  double operator()(std::size_t row, std::size_t column) const {
    return values[row * columns + column];
  }

  ArrayView view() const {
    return {{rows, columns},
            {reinterpret_cast<const std::uint8_t*>(values.data()), 8 * values.size()}};
  }
};

Table table_of(Type type, std::span<const std::uint8_t> bytes, std::size_t rows,
               std::size_t columns) {
  return {rows, columns, [&](std::size_t i, std::size_t j) {
            return to_double(type,
                             read_bits(&bytes[(i * columns + j) * size_of(type)], size_of(type)));
          }};
}

/// How a kernel may have misread its operands.
struct Mistake {
  std::string description;
  bool a_transposed = false, b_transposed = false, d_transposed = false, without_c = false;
  std::size_t k_left_out = 0;
};

std::vector<Mistake> likely_mistakes(std::size_t k) {
  std::vector<Mistake> mistakes = {
      {.description = "A was read transposed", .a_transposed = true},
      {.description = "B was read transposed", .b_transposed = true},
      {.description = "A and B were both read transposed",
       .a_transposed = true,
       .b_transposed = true},
      {.description = "the result was written transposed", .d_transposed = true},
      {.description = "C was left out", .without_c = true}};
  for (std::size_t tile = 4; tile <= 256 && tile < k; tile *= 2) {
    const std::size_t last = (k - 1) % tile + 1;
    if (last == mistakes.back().k_left_out) continue;
    mistakes.push_back({.description = fmt::format(
                            "the last tile of K was left out: only k < {} was summed", k - last),
                        .k_left_out = last});
  }
  return mistakes;
}

/// What one product should be, and how far from that rounding can take it.
class Expectation {
 public:
  Expectation(const Product& product, Type result, const Mistake& mistake, unsigned threads)
      : product_(product),
        mistake_(mistake),
        result_(result),
        threads_(threads),
        k_(product.k - mistake.k_left_out),
        exact_(is_float(result) ? sum_of([](Operand x) { return x.value; }) : wrapped_sum()),
        bound_(is_float(result) ? bounds()
                                : Table(product.m, product.n, [](auto...) { return 0; })) {}

  Accuracy::Element at(std::size_t row, std::size_t column, const Table& got) const {
    const double value =
        mistake_.d_transposed ? got.values[column * got.rows + row] : got(row, column);
    return {{0, row, column}, value, exact_(row, column), bound_(row, column)};
  }

 private:
  Operand a(std::size_t row, std::size_t k) const {
    const std::size_t index = mistake_.a_transposed ? k * product_.m + row : row * product_.k + k;
    return a_at(product_, index / product_.k, index % product_.k);
  }
  Operand b(std::size_t k, std::size_t column) const {
    const std::size_t index =
        mistake_.b_transposed ? column * product_.k + k : k * product_.n + column;
    return b_at(product_, index / product_.n, index % product_.n);
  }
  Operand c(std::size_t row, std::size_t column) const {
    const double value = mistake_.without_c ? 0 : c_at(product_, row, column);
    return {value, power_of(product_.types.accumulator, value)};
  }

  /// f(C) + f(A) * f(B) in f64.
  template <class Function>
  Table sum_of(Function f) const {
    const std::size_t m = product_.m, n = product_.n;
    const Table as(m, k_, [&](auto i, auto k) { return f(a(i, k)); });
    const Table bs(k_, n, [&](auto k, auto j) { return f(b(k, j)); });
    const Table cs(m, n, [&](auto i, auto j) { return f(c(i, j)); });
    const Gemm gemm({{Type::f64, Type::f64, Type::f64}, as.view(), bs.view(), cs.view()});
    return table_of(Type::f64, gemm.compute(ExactSum{1}, {.threads = threads_}), m, n);
  }

  Table wrapped_sum() const {
    const auto word = [](Operand x) {
      return static_cast<Bits>(static_cast<std::int64_t>(x.value));
    };
    const Table as(product_.m, k_, [&](auto i, auto k) { return a(i, k).value; });
    const Table bs(product_.n, k_, [&](auto j, auto k) { return b(k, j).value; });
    return {product_.m, product_.n, [&](std::size_t i, std::size_t j) {
              Bits sum = word(c(i, j));
              for (std::size_t k = 0; k < k_; ++k) sum += word({as(i, k)}) * word({bs(j, k)});
              return to_double(result_, sum & format_of(result_).mask());
            }};
  }

  Table bounds() const {
    // A unit aligns a subnormal as if it were normal, or else flushes it.
    const Table raised = sum_of([](Operand x) { return std::max(std::abs(x.value), x.power); });
    const Table flushed =
        sum_of([](Operand x) { return std::abs(x.value) < x.power ? 0 : std::abs(x.value); });
    const Format &accumulator = format_of(product_.types.accumulator), &result = format_of(result_);
    constexpr int fp8_fraction_bits = 13;  // all that Ada and Hopper keep
    const int kept = std::min(accumulator.fraction_bits,
                              size_of(product_.types.a) == 1 ? fp8_fraction_bits : 52);
    const double steps = 3 * static_cast<double>(k_ + 1);
    const double relative = std::expm1(steps * power_of_two(-kept));
    const double underflow = steps * power_of_two(accumulator.min_exponent());
    return {product_.m, product_.n, [&](std::size_t i, std::size_t j) {
              const double sum = (raised(i, j) == 0 ? 0 : relative * raised(i, j)) +
                                 (raised(i, j) - flushed(i, j)) + underflow;
              if (result_ == product_.types.accumulator) return sum;
              return sum + (std::abs(exact_(i, j)) + sum) * power_of_two(-result.fraction_bits) +
                     power_of_two(result.min_exponent());
            }};
  }

  const Product& product_;
  const Mistake& mistake_;
  Type result_;
  unsigned threads_;
  std::size_t k_;
  Table exact_, bound_;
};

/// The error as a share of the bound: more than 1 if it is outside.
double share_of_bound(const Accuracy::Element& element) {
  if (element.got == element.exact || (std::isnan(element.got) && std::isnan(element.exact)))
    return 0;
  if (!std::isfinite(element.got) || !std::isfinite(element.exact)) return INFINITY;
  return std::abs(element.got - element.exact) / element.bound;
}

/// The mistake that brings every element within the bound, with the least error.
std::optional<std::string> find_mistake(const Product& product, Type result, const Table& got,
                                        unsigned threads) {
  std::optional<std::string> best;
  double least = 1;
  for (const Mistake& mistake : likely_mistakes(product.k)) {
    const Expectation expectation(product, result, mistake, threads);
    double worst = 0;
    for (std::size_t i = 0; i < got.values.size(); ++i) {
      worst =
          std::max(worst, share_of_bound(expectation.at(i / got.columns, i % got.columns, got)));
    }
    if (worst >= least) continue;
    least = worst;
    best = mistake.description;
  }
  return best;
}

/// Whether all of many wrong elements lie in the last tile of rows or of columns.
std::optional<std::string> find_wrong_edge(const std::vector<Position>& wrong, std::size_t m,
                                           std::size_t n) {
  for (std::size_t tile = 4; tile <= 256 && wrong.size() >= 4; tile *= 2) {
    const auto start = [&](std::size_t extent) {
      return extent > tile ? (extent - 1) / tile * tile : extent;
    };
    const auto below = [&](const Position& at) { return at.row >= start(m); };
    const auto right = [&](const Position& at) { return at.column >= start(n); };
    if (std::ranges::all_of(wrong, below))
      return fmt::format("the last tile of M is wrong: only rows from {} on", start(m));
    if (std::ranges::all_of(wrong, right))
      return fmt::format("the last tile of N is wrong: only columns from {} on", start(n));
    if (std::ranges::all_of(wrong, [&](const Position& at) { return below(at) || right(at); })) {
      return fmt::format(
          "the last tiles of M and N are wrong: only rows from {} on and columns from {} on",
          start(m), start(n));
    }
  }
  return std::nullopt;
}

Table observed_table(const Observed& observed, std::size_t batch, const Product& product) {
  const std::size_t size = product.m * product.n * size_of(observed.type);
  return table_of(observed.type, observed.bytes.subspan(batch * size, size), product.m, product.n);
}

std::optional<Overflow> overflow_at(const Product& product, Position at, Type result) {
  const Type accumulator = product.types.accumulator;
  std::optional<Overflow> overflow;
  double sum = c_at(product, at.row, at.column);
  if (!std::isfinite(sum)) return std::nullopt;
  for (std::size_t k = 0; k < product.k; ++k) {
    const double a = a_at(product, at.row, k).value, b = b_at(product, k, at.column).value;
    if (!std::isfinite(a) || !std::isfinite(b)) return std::nullopt;
    sum += a * b;
    if (!overflow && std::abs(sum) > highest_value(accumulator))
      overflow = {at, accumulator, k, sum};
  }
  if (!overflow && std::abs(sum) > highest_value(result))
    overflow = {at, result, product.k - 1, sum};
  return overflow;
}

}  // namespace

Accuracy judge_accuracy(const Gemm& gemm, const Observed& observed, unsigned threads) {
  const DefaultFloatEnvironment environment;
  const Mistake none;
  Accuracy accuracy;
  for (std::size_t batch = 0; batch < gemm.batch_size(); ++batch) {
    const Product product = gemm.product(batch);
    const Table got = observed_table(observed, batch, product);
    const Expectation expectation(product, observed.type, none, threads);
    std::vector<Position> wrong;
    for (std::size_t i = 0; i < got.values.size(); ++i) {
      Accuracy::Element element = expectation.at(i / got.columns, i % got.columns, got);
      element.position.batch = batch;
      if (const double share = share_of_bound(element); share <= 1) {
        accuracy.worst_share = std::max(accuracy.worst_share, share);
        continue;
      }
      if (!accuracy.first_outside) accuracy.first_outside = element;
      wrong.push_back(element.position);
    }
    if (accuracy.outside == 0 && !wrong.empty()) {
      accuracy.likely_cause = find_wrong_edge(wrong, product.m, product.n);
      if (auto mistake = find_mistake(product, observed.type, got, threads))
        accuracy.likely_cause = mistake;
    }
    accuracy.elements += got.values.size();
    accuracy.outside += wrong.size();
  }
  return accuracy;
}

std::optional<Overflow> first_overflow(const Gemm& gemm, const Observed& observed) {
  const DefaultFloatEnvironment environment;
  for (std::size_t batch = 0; batch < gemm.batch_size(); ++batch) {
    const Product product = gemm.product(batch);
    const Table got = observed_table(observed, batch, product);
    for (std::size_t i = 0; i < got.values.size(); ++i) {
      if (std::isfinite(got.values[i])) continue;
      if (const auto overflow =
              overflow_at(product, {batch, i / product.n, i % product.n}, observed.type))
        return overflow;
    }
  }
  return std::nullopt;
}

}  // namespace coopref
