#include "emulator/matrix/multiply.h"

#include "emulator/matrix/exactness.h"
#include "emulator/matrix/typing.h"

namespace coopref {
namespace {

/// Only the last addition saturates; before it, every order of summation must stay in range.
void saturating_product(Context& context, const Matrix& a, const Matrix& b, const Matrix& c,
                        Matrix& d) {
  const auto values = [](const Matrix& x) {
    std::vector<double> all(x.type.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
      all[i] = static_cast<double>(to_integer(x.type.component, x.elements.bits(i)));
    }
    return all;
  };
  // Doubles are exact on every sum that stays within 32 bits, and the others are reported.
  const std::vector<double> left = values(a), right = values(b), addend = values(c);
  const Type type = c.type.component;
  const double low = lowest_value(type), high = highest_value(type);
  const std::uint32_t columns = c.type.columns, depth = a.type.columns;
  for (std::uint32_t i = 0; i < c.type.size(); ++i) {
    const Tolerance tolerance = d.elements.tolerance(i);
    const std::uint32_t row = i / columns, column = i % columns;
    double positive = 0, negative = 0;
    for (std::uint32_t k = 0; k < depth; ++k) {
      const double product = left[row * depth + k] * right[k * columns + column];
      positive += std::max(product, 0.0);
      negative += std::min(product, 0.0);
    }
    if (!tolerance.undefined && (positive > high || negative < low)) {
      context.report(Rule::saturating_overflow,
                     fmt::format("the products of element ({}, {}) can sum to {}, beyond {}", row,
                                 column, positive > high ? positive : negative, type));
    }
    const double sum = std::clamp(positive + negative + addend[i], low, high);
    d.elements.set(
        i, {static_cast<Bits>(static_cast<std::int64_t>(sum)) & format_of(type).mask(), tolerance});
  }
}

/// An element is undefined if its row of A, its column of B or its element of C holds such a value.
void carry_undefined(const Matrix& a, const Matrix& b, const Matrix& c, Matrix& d) {
  if (!a.elements.has_tolerance() && !b.elements.has_tolerance() && !c.elements.has_tolerance())
    return;
  std::vector<std::uint8_t> rows(c.type.rows), columns(c.type.columns);
  for (std::uint32_t i = 0; a.elements.has_tolerance() && i < a.type.size(); ++i) {
    if (a.elements.tolerance(i).undefined) rows[i / a.type.columns] = 1;
  }
  for (std::uint32_t i = 0; b.elements.has_tolerance() && i < b.type.size(); ++i) {
    if (b.elements.tolerance(i).undefined) columns[i % b.type.columns] = 1;
  }
  std::size_t i = 0;
  for (const std::uint8_t row : rows) {
    for (const std::uint8_t column : columns) {
      if (row || column || c.elements.tolerance(i).undefined) {
        d.elements.set_tolerance(i, {.undefined = true});
      }
      ++i;
    }
  }
}

/// An operand as the test of exactness sees it. Undefined elements count as zero.
struct Terms {
  std::vector<double> magnitudes, bounds;
  std::vector<int> quanta;
  bool plain = true, bounded = false;

  explicit Terms(const Matrix& x)
      : magnitudes(x.type.size()), bounds(x.type.size()), quanta(x.type.size()) {
    for (std::size_t i = 0; i < magnitudes.size(); ++i) {
      const Element element = x.elements[i];
      const double value =
          element.tolerance.undefined ? 0 : to_double(x.type.component, element.bits);
      magnitudes[i] = std::abs(value);
      bounds[i] = element.tolerance.bound;
      quanta[i] = quantum(value);
      // Units differ on whether they drop or round the unused bits of tf32.
      const Bits unused = (Bits{1} << format_of(x.type.component).unused_bits()) - 1;
      plain = plain && is_plain(x.type.component, value) && (element.bits & unused) == 0;
      bounded = bounded || bounds[i] != 0;
    }
  }
};

void add_product(std::vector<double>& sums, const std::vector<double>& left,
                 const std::vector<double>& right, Shape shape) {
  for (std::size_t row = 0; row < shape.m; ++row) {
    double* __restrict line = &sums[row * shape.n];
    for (std::size_t k = 0; k < shape.k; ++k) {
      const double factor = left[row * shape.k + k];
      const double* __restrict factors = &right[k * shape.n];
      for (std::size_t column = 0; column < shape.n; ++column)
        line[column] += factor * factors[column];
    }
  }
}

/// If every order of summation is exact, the bound within which a legal unit's result still lies.
std::optional<std::vector<double>> portable_bounds(const MulAddRequest& request, const Matrix& a,
                                                   const Matrix& b, const Matrix& c) {
  const Shape shape = request.shape;
  const Terms left(a), right(b), addend(c);
  if (!left.plain || !right.plain || !addend.plain) return std::nullopt;

  std::vector<int> row_quanta(shape.m, quantum(0)), column_quanta(shape.n, quantum(0));
  for (std::uint32_t k = 0; k < shape.k; ++k) {
    for (std::uint32_t m = 0; m < shape.m; ++m) {
      row_quanta[m] = std::min(row_quanta[m], left.quanta[m * shape.k + k]);
    }
    for (std::uint32_t n = 0; n < shape.n; ++n) {
      column_quanta[n] = std::min(column_quanta[n], right.quanta[k * shape.n + n]);
    }
  }
  std::vector<double> magnitudes = addend.magnitudes;
  add_product(magnitudes, left.magnitudes, right.magnitudes, shape);
  std::vector<double> bounds = addend.bounds;
  if (left.bounded) add_product(bounds, left.bounds, right.magnitudes, shape);
  if (right.bounded) add_product(bounds, left.magnitudes, right.bounds, shape);
  if (left.bounded && right.bounded) add_product(bounds, left.bounds, right.bounds, shape);

  // Units that align terms by truncation, as RDNA3 does, lose up to a place of their 24-bit or
  // wider datapath for each term; a narrower accumulator then rounds on top of that.
  const Type type = request.types.accumulator;
  const int digits = summed_digits(request.types);
  const double relative =
      std::max(power_of_two(2 - digits), (shape.k + 1) * power_of_two(1 - std::max(digits, 24)));
  for (std::uint32_t m = 0, i = 0; m < shape.m; ++m) {
    for (std::uint32_t n = 0; n < shape.n; ++n, ++i) {
      const int least = std::min(row_quanta[m] + column_quanta[n], addend.quanta[i]);
      if (!sums_exactly(type, digits, least, magnitudes[i])) return std::nullopt;
      bounds[i] += relative * (magnitudes[i] + bounds[i]);
    }
  }
  return bounds;
}

void classify(Context& context, const Form& form, const MulAddRequest& request, const Matrix& a,
              const Matrix& b, const Matrix& c, Matrix& d) {
  context.summation_evidence = std::max(context.summation_evidence, form.evidence);
  std::optional<std::vector<double>> bounds;
  if (context.would_note(form.evidence)) {
    bounds = portable_bounds(request, a, b, c);
    if (!bounds) context.depend_on(form.evidence, fmt::format("the summation of {}", request));
  }
  const bool nan_is_fixed = fixes_nan(*form.summation);
  if (!bounds && nan_is_fixed && !c.elements.has_tolerance()) return;
  for (std::size_t i = 0; i < d.type.size(); ++i) {
    if (d.elements.tolerance(i).undefined) continue;
    const double value = to_double(d.type.component, d.elements.bits(i));
    // Some units hand on the payload of C.
    const bool any_nan = std::isnan(value) && (!nan_is_fixed || c.elements.tolerance(i).any_nan);
    d.elements.set_tolerance(
        i, {bounds ? static_cast<float>((*bounds)[i]) : 0, bounds && value == 0, any_nan});
  }
}

Matrix with_zeros(Matrix a, std::span<const std::uint8_t> kept) {
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (kept[i] == 0) a.elements.set(i, {});
  }
  return a;
}

}  // namespace

Matrix mul_add(Context& context, const Matrix& whole_a, const Matrix& b, const Matrix& c,
               bool saturating, std::string_view path, std::span<const std::uint8_t> kept) {
  const auto sparse_a = kept.empty() ? std::nullopt : std::optional(with_zeros(whole_a, kept));
  const Matrix& a = sparse_a ? *sparse_a : whole_a;
  context.begin_collective();
  context.enforce(check_mul_add(a.type, b.type, c.type, saturating));
  MulAddRequest request = request_for(a.type, b.type, c.type, saturating, path);
  request.sparse = sparse_a.has_value();
  const Capabilities& capabilities = context.profile().capabilities;
  static const Form unlisted{.summation = ExactSum{}};
  const Form* form = capabilities.find_form(request, context.launch());
  if (!form) {
    context.enforce(check_listed(capabilities, context.launch(), request));
    form = &unlisted;
  }

  Matrix d(c.type);
  carry_undefined(a, b, c, d);
  if (saturating) {
    saturating_product(context, a, b, c, d);
    return d;
  }
  mul_add(*form->summation, request.types, request.shape, a.elements.bytes(), b.elements.bytes(),
          c.elements.bytes(), d.elements.bytes(), kept);
  if (is_float(c.type.component) && context.options().classify) {
    classify(context, *form, request, a, b, c, d);
  }
  return d;
}

}  // namespace coopref
