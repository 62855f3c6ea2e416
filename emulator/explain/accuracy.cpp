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
  bool a_transposed = false, b_transposed = false, d_transposed = false, without_c = false,
       without_bias = false;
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
      {.description = "C was left out", .without_c = true},
      {.description = "the bias was left out", .without_bias = true}};
  for (std::size_t tile = 4; tile <= 256 && tile < k; tile *= 2) {
    const std::size_t last = (k - 1) % tile + 1;
    if (last == mistakes.back().k_left_out) continue;
    mistakes.push_back({.description = fmt::format(
                            "the last tile of K was left out: only k < {} was summed", k - last),
                        .k_left_out = last});
  }
  return mistakes;
}

/// Some results of a product.
struct Patch {
  std::size_t row, column, rows, columns;
};

/// What some results of one product should be, and how far from that rounding can take them.
class Expectation {
 public:
  Expectation(const Gemm& gemm, std::size_t batch, const GemmSettings& settings,
              const Mistake& mistake, std::optional<Patch> patch = {})
      : product_(gemm.product(batch)),
        epilogue_(gemm.epilogue(batch).value_or(Epilogue{})),
        has_epilogue_(gemm.operands().epilogue.has_value()),
        settings_(settings),
        mistake_(mistake),
        result_(*settings.result_type),
        patch_(patch.value_or(Patch{0, 0, product_.m, product_.n})),
        k_(product_.k - mistake.k_left_out),
        sum_(is_float(result_) ? sum_of([](Operand x) { return x.value; }) : wrapped_sum()) {}

  /// Places count from the corner of the patch.
  double exact(std::size_t row, std::size_t column) const {
    return epilogue_.alpha * sum_(row, column) + scaled_c(row, column) + bias(column);
  }

  /// Calls `visit` with each Accuracy::Element of the patch.
  void compare(const Table& got, auto visit) const {
    const Table bound = is_float(result_) ? bounds() : table([](auto...) { return 0; });
    for (std::size_t i = 0; i < patch_.rows; ++i) {
      for (std::size_t j = 0; j < patch_.columns; ++j) {
        const std::size_t row = patch_.row + i, column = patch_.column + j;
        const double value =
            mistake_.d_transposed ? got.values[column * got.rows + row] : got(row, column);
        visit(Accuracy::Element{{0, row, column}, value, exact(i, j), bound(i, j)});
      }
    }
  }

 private:
  Table table(auto at) const { return {patch_.rows, patch_.columns, at}; }

  Operand a(std::size_t i, std::size_t k) const {
    const std::size_t row = patch_.row + i, index = k * product_.m + row;
    return mistake_.a_transposed ? a_at(product_, index / product_.k, index % product_.k)
                                 : a_at(product_, row, k);
  }
  Operand b(std::size_t k, std::size_t j) const {
    const std::size_t column = patch_.column + j, index = column * product_.k + k;
    return mistake_.b_transposed ? b_at(product_, index / product_.n, index % product_.n)
                                 : b_at(product_, k, column);
  }
  Operand c(std::size_t i, std::size_t j) const {
    const double value = mistake_.without_c ? 0 : c_at(product_, patch_.row + i, patch_.column + j);
    return {value, power_of(product_.types.accumulator, value)};
  }
  double scaled_c(std::size_t i, std::size_t j) const {
    return mistake_.without_c ? 0
                              : epilogue_.beta * epilogue_.c.at(patch_.row + i, patch_.column + j);
  }
  double bias(std::size_t j) const {
    return mistake_.without_bias ? 0 : epilogue_.bias.at(0, patch_.column + j);
  }

  /// f(C) + f(A) * f(B) in f64.
  template <class Function>
  Table sum_of(Function f) const {
    const Table as(patch_.rows, k_, [&](auto i, auto k) { return f(a(i, k)); });
    const Table bs(k_, patch_.columns, [&](auto k, auto j) { return f(b(k, j)); });
    const Table cs = table([&](auto i, auto j) { return f(c(i, j)); });
    GemmOperands operands{{Type::f64, Type::f64, Type::f64}, as.view(), bs.view(), cs.view()};
    // The elements that a sparse A passes over are zeros, so only a NaN or an infinity can tell.
    Bytes kept;
    if (product_.kept.data && !mistake_.a_transposed &&
        !std::ranges::all_of(bs.values, [](double x) { return std::isfinite(x); })) {
      for (std::size_t i = 0; i < as.values.size(); ++i)
        kept.push_back(takes_part(product_, patch_.row + i / k_, i % k_));
      operands.kept = {operands.a.shape, kept};
    }
    const Gemm gemm(std::move(operands));
    return table_of(Type::f64, gemm.compute(ExactSum{1}, {.threads = settings_.threads}), cs.rows,
                    cs.columns);
  }

  Table wrapped_sum() const {
    const auto word = [](Operand x) {
      return static_cast<Bits>(static_cast<std::int64_t>(x.value));
    };
    const Table as(patch_.rows, k_, [&](auto i, auto k) { return a(i, k).value; });
    const Table bs(patch_.columns, k_, [&](auto j, auto k) { return b(k, j).value; });
    return table([&](std::size_t i, std::size_t j) {
      Bits sum = word(c(i, j));
      for (std::size_t k = 0; k < k_; ++k) sum += word({as(i, k)}) * word({bs(j, k)});
      return to_double(result_, sum & format_of(result_).mask());
    });
  }

  /// How many times a part or a running total is rounded to the result type.
  double rounded_parts() const {
    const GemmOrder& order = settings_.order;
    if (order.split_k_reduction.value_or(SplitKReduction::compute_type) ==
        SplitKReduction::compute_type)
      return 0;
    return std::ceil(static_cast<double>(k_) /
                     static_cast<double>(order.split_k_size.value_or(k_ + 1)));
  }

  Table bounds() const {
    // A unit aligns a subnormal as if it were normal, or else flushes it.
    const Table raised =
        sum_of([](Operand x) { return std::max(std::abs(x.value) + x.spread, x.power); });
    const Table flushed =
        sum_of([](Operand x) { return std::abs(x.value) < x.power ? 0 : std::abs(x.value); });
    const Format &accumulator = format_of(product_.types.accumulator), &result = format_of(result_);
    constexpr int fp8_fraction_bits = 13;  // all that Ada and Hopper keep
    const int kept = std::min(accumulator.fraction_bits,
                              size_of(product_.types.a) == 1 ? fp8_fraction_bits : 52);
    const double steps = 3 * static_cast<double>(k_ + 1 + (has_epilogue_ ? 2 : 0));
    const double last_place = power_of_two(-result.fraction_bits), parts = rounded_parts();
    // Each part is rounded once, but a running total again and again.
    const double narrowings = settings_.order.split_k_reduction == SplitKReduction::in_place
                                  ? parts
                                  : std::min(parts, 1.0);
    const double relative = std::expm1(steps * power_of_two(-kept) + narrowings * last_place / 2);
    const double alpha = std::abs(epilogue_.alpha);
    const double underflow =
        std::max(alpha, 1.0) * (steps * power_of_two(accumulator.min_exponent()) +
                                parts * power_of_two(result.min_exponent()));
    return table([&](std::size_t i, std::size_t j) {
      const double size = alpha * raised(i, j) + std::abs(scaled_c(i, j)) + std::abs(bias(j));
      const double sum =
          (size == 0 ? 0 : relative * size) + alpha * (raised(i, j) - flushed(i, j)) + underflow;
      if (result_ == product_.types.accumulator) return sum;
      // An epilogue may round the product before it adds anything.
      const double first = has_epilogue_ ? alpha * std::abs(sum_(i, j)) + sum : 0;
      return sum + (std::abs(exact(i, j)) + sum + first) * last_place +
             power_of_two(result.min_exponent());
    });
  }

  Product product_;
  Epilogue epilogue_;
  bool has_epilogue_;
  const GemmSettings& settings_;
  const Mistake& mistake_;
  Type result_;
  Patch patch_;
  std::size_t k_;
  Table sum_;
};

/// The error as a share of the bound: more than 1 if it is outside.
double share_of_bound(const Accuracy::Element& element) {
  if (element.got == element.exact || (std::isnan(element.got) && std::isnan(element.exact)))
    return 0;
  if (!std::isfinite(element.got) || !std::isfinite(element.exact)) return INFINITY;
  return std::abs(element.got - element.exact) / element.bound;
}

/// The mistake that brings every element within the bound, with the least error.
std::optional<std::string> find_mistake(const Gemm& gemm, const GemmSettings& settings,
                                        const Table& got, Position wrong) {
  // Nearly every mistake fails near the first wrong element already.
  const Patch near{wrong.row, wrong.column, std::min<std::size_t>(4, got.rows - wrong.row),
                   std::min<std::size_t>(16, got.columns - wrong.column)};
  std::optional<std::string> best;
  double least = 1;
  for (const Mistake& mistake : likely_mistakes(gemm.product(0).k)) {
    double worst = 0;
    const auto note = [&](const auto& element) {
      worst = std::max(worst, share_of_bound(element));
    };
    Expectation(gemm, wrong.batch, settings, mistake, near).compare(got, note);
    if (worst < least) Expectation(gemm, wrong.batch, settings, mistake).compare(got, note);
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
    if (!takes_part(product, at.row, k)) continue;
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

Accuracy judge_accuracy(const Gemm& gemm, const Observed& observed, const GemmSettings& given) {
  const DefaultFloatEnvironment environment;
  const GemmSettings settings{given.order, observed.type, given.threads};
  const Mistake none;
  Accuracy accuracy;
  for (std::size_t batch = 0; batch < gemm.batch_size(); ++batch) {
    const Table got = observed_table(observed, batch, gemm.product(batch));
    std::vector<Position> wrong;
    Expectation(gemm, batch, settings, none).compare(got, [&](Accuracy::Element element) {
      element.position.batch = batch;
      if (const double share = share_of_bound(element); share <= 1) {
        accuracy.worst_share = std::max(accuracy.worst_share, share);
        return;
      }
      if (!accuracy.first_outside) accuracy.first_outside = element;
      wrong.push_back(element.position);
    });
    if (accuracy.outside == 0 && !wrong.empty()) {
      accuracy.likely_cause = find_wrong_edge(wrong, got.rows, got.columns);
      if (auto mistake = find_mistake(gemm, settings, got, wrong[0]))
        accuracy.likely_cause = mistake;
    }
    accuracy.elements += got.values.size();
    accuracy.outside += wrong.size();
  }
  return accuracy;
}

std::vector<Position> inexact_elements(const Gemm& gemm, const Observed& observed) {
  const DefaultFloatEnvironment environment;
  const GemmSettings settings{.result_type = observed.type, .threads = 1};
  const Mistake none;
  const Expectation expectation(gemm, 0, settings, none);
  const Table got = observed_table(observed, 0, gemm.product(0));
  std::vector<Position> inexact;
  for (std::size_t row = 0; row < got.rows; ++row) {
    for (std::size_t column = 0; column < got.columns; ++column) {
      const double exact =
          to_double(observed.type, from_double(observed.type, expectation.exact(row, column)));
      if (std::islessgreater(got(row, column), exact)) inexact.push_back({0, row, column});
    }
  }
  return inexact;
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
