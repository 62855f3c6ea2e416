#include "emulator/numeric/gemm.h"

#include <algorithm>

#include "emulator/numeric/float_environment.h"
#include "emulator/numeric/kernels/kernels.h"
#include "emulator/numeric/parallel.h"
#include "emulator/support/multiples.h"

namespace coopref {
namespace {

std::size_t rows_of(const ArrayView& array) { return array.shape.end()[-2]; }

/// The bytes of an array of this shape.
std::size_t size_in_bytes(const std::vector<std::size_t>& shape, std::size_t element_size) {
  double size = static_cast<double>(element_size);
  for (const std::size_t extent : shape) size *= std::max(static_cast<double>(extent), 1.0);
  if (size > 0x1p34)
    throw InvalidInput(
        fmt::format("an array of shape {} is too large: the limit is 16 GiB", shape));
  return std::ranges::count(shape, 0) > 0 ? 0 : static_cast<std::size_t>(size);
}

void check_array(std::string_view name, const ArrayView& array, Type type) {
  if (array.shape.size() != 2 && array.shape.size() != 3) {
    throw InvalidInput(
        fmt::format("{} has shape {}, but must be a matrix or a batch of them", name, array.shape));
  }
  if (size_in_bytes(array.shape, size_of(type)) != array.bytes.size()) {
    throw InvalidInput(fmt::format("{} has {} bytes, which is not {} of shape {}", name,
                                   array.bytes.size(), type, array.shape));
  }
  if (format_of(type).width >= 8) return;
  for (const std::uint8_t byte : array.bytes) {
    const bool sign_extended = type == Type::s4 && byte >= 0xF8;
    if (byte > format_of(type).mask() && !sign_extended) {
      throw InvalidInput(
          fmt::format("{} holds the byte {:#04x}, which is no {}: unpack the array "
                      "to one element in each byte",
                      name, byte, type));
    }
  }
}

Strided<const std::uint8_t> matrix_of(const ArrayView& array, std::size_t index,
                                      std::uint32_t element_size) {
  const Strided<const std::uint8_t> all{array.bytes.data(), array.shape.back(), element_size};
  return all.from(array.shape.size() == 3 ? index * rows_of(array) : 0, 0);
}

/// The results of `part(terms)` for the parts of K, added in rising order.
template <class Sum, class Part>
std::vector<Sum> sum_of_parts(const Product& product, std::optional<std::size_t> size, Part part) {
  const std::size_t length = size.value_or(product.k);
  std::vector<Sum> total = part(product.terms(0, length));
  for (std::size_t first = length; first < product.k; first += length) {
    Product terms = product.terms(first, length);
    terms.c = {};
    std::ranges::transform(total, part(terms), total.begin(), std::plus());
  }
  return total;
}

template <class Sum>
void multiply_in_parts(const Summation& summation, const Product& product, const GemmOrder& order,
                       Type result_type) {
  const Type accumulator = product.types.accumulator;
  const auto chain = [&](Product terms) {
    std::vector<Sum> values(product.m * product.n);
    terms.d = {reinterpret_cast<std::uint8_t*>(values.data()), product.n, sizeof(Sum)};
    terms.d_type = sizeof(Sum) == size_of(accumulator) ? accumulator : Type::f32;
    multiply(summation, terms);
    return values;
  };
  const std::vector<Sum> total = sum_of_parts<Sum>(
      product, order.split_k_size,
      [&](const Product& part) { return sum_of_parts<Sum>(part, order.promote_every, chain); });
  for (std::size_t row = 0; row < product.m; ++row) {
    for (std::size_t column = 0; column < product.n; ++column) {
      write_bits(product.d.at(row, column), product.d.size,
                 from_double(result_type, total[row * product.n + column]));
    }
  }
}

}  // namespace

void multiply(const Summation& summation, const Product& product, const GemmOrder& order,
              Type result_type) {
  const Type accumulator = product.types.accumulator;
  const bool one_chain = order.split_k_size.value_or(product.k) >= product.k &&
                         order.promote_every.value_or(product.k) >= product.k;
  // Integers wrap, so they come out the same in any order.
  if (!is_float(accumulator) || (one_chain && result_type == accumulator)) {
    return multiply(summation, product);
  }
  const DefaultFloatEnvironment environment;
  const auto in_parts =
      accumulator == Type::f64 ? multiply_in_parts<double> : multiply_in_parts<float>;
  for (std::size_t row = 0; row < product.m; row += kernel_rows) {
    for (std::size_t column = 0; column < product.n; column += kernel_columns) {
      in_parts(summation, product.results(row, column, kernel_rows, kernel_columns), order,
               result_type);
    }
  }
}

Gemm::Gemm(GemmOperands operands) : operands_(std::move(operands)) {
  const auto& [types, a, b, c, scales] = operands_;
  check_array("A", a, types.a);
  check_array("B", b, types.b);
  const std::size_t m = rows_of(a), k = a.shape.back(), n = b.shape.back();
  result_shape_ = {m, n};

  const auto check_fit = [&](std::string_view name, const ArrayView& array, std::size_t rows,
                             std::size_t columns) {
    if (array.shape.size() == 3 && result_shape_.size() == 2)
      result_shape_ = {array.shape[0], m, n};
    std::vector needed = {rows, columns};
    if (array.shape.size() == 3) needed.insert(needed.begin(), batch_size());
    if (array.shape != needed) {
      throw InvalidInput(fmt::format("{} has shape {}, but with A of shape {} it must have {}",
                                     name, array.shape, operands_.a.shape, needed));
    }
  };
  check_fit("A", a, m, k);
  check_fit("B", b, k, n);
  if (c) {
    check_array("C", *c, types.accumulator);
    check_fit("C", *c, m, n);
  }
  if (scales) {
    if (!is_float(types.accumulator)) throw InvalidInput("integers take no block scales");
    const std::size_t blocks = divide_up(k, scales->scaling.size);
    check_array("the array of A's scales", scales->a, Type::u8);
    check_fit("the array of A's scales", scales->a, m, blocks);
    check_array("the array of B's scales", scales->b, Type::u8);
    check_fit("the array of B's scales", scales->b, blocks, n);
  }
}

Product Gemm::product(std::size_t index) const {
  const auto& [types, a, b, c, scales] = operands_;
  Product product{.types = types,
                  .m = rows_of(a),
                  .n = b.shape.back(),
                  .k = rows_of(b),
                  .a = matrix_of(a, index, size_of(types.a)),
                  .b = matrix_of(b, index, size_of(types.b))};
  if (c) product.c = matrix_of(*c, index, size_of(types.accumulator));
  if (scales) {
    product.scaling = scales->scaling;
    product.a_scales = matrix_of(scales->a, index, 1);
    product.b_scales = matrix_of(scales->b, index, 1);
  }
  return product;
}

void Gemm::check(const GemmSettings& settings) const {
  const Type accumulator = operands_.types.accumulator;
  const Type result = settings.result_type.value_or(accumulator);
  if (result != accumulator && !(is_float(accumulator) && is_float(result))) {
    throw InvalidInput(
        fmt::format("a result type is for rounding floats, not {} to {}", accumulator, result));
  }
  for (const auto length : {settings.order.split_k_size, settings.order.promote_every}) {
    if (length == 0U) throw InvalidInput("a part of K cannot have length 0");
    if (length && operands_.scales && *length % operands_.scales->scaling.size != 0) {
      throw InvalidInput(fmt::format("a part of K of length {} would cut a scale's block of {}",
                                     *length, operands_.scales->scaling.size));
    }
  }
}

Bytes Gemm::compute(const Summation& summation, const GemmSettings& settings) const {
  check(settings);
  check_supported(summation, operands_.types);
  if (operands_.scales) check_supported(summation, operands_.scales->scaling);
  const Type type = settings.result_type.value_or(operands_.types.accumulator);
  Bytes result(size_in_bytes(result_shape_, size_of(type)));
  if (result.empty()) return result;

  const std::size_t m = rows_of(operands_.a), n = result_shape_.back();
  const Strided<std::uint8_t> d{result.data(), n, size_of(type)};
  // Each task decodes its own operands, so tasks are as large as still gives every thread several.
  std::size_t rows = kernel_rows, columns = kernel_columns;
  const auto tasks = [&] { return batch_size() * divide_up(m, rows) * divide_up(n, columns); };
  const std::size_t wanted = 4 * (usable_threads(settings.threads) - 1);
  while (tasks() < wanted && rows > 64) (rows < columns ? columns : rows) /= 2;

  const std::size_t across = divide_up(n, columns), down = divide_up(m, rows);
  run_in_parallel(tasks(), settings.threads, [&](std::size_t task) {
    const std::size_t index = task / across / down;
    Product whole = product(index);
    whole.d = d.from(index * m, 0);
    multiply(summation,
             whole.results(task / across % down * rows, task % across * columns, rows, columns),
             settings.order, type);
  });
  return result;
}

}  // namespace coopref
