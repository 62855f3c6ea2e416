#include "emulator/numeric/gemm.h"

#include <algorithm>

#include "emulator/numeric/kernels/kernels.h"
#include "emulator/numeric/parallel.h"
#include "emulator/numeric/sparse.h"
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

}  // namespace

Gemm::Gemm(GemmOperands operands) : operands_(std::move(operands)) {
  const auto& [types, a, b, c, scales, epilogue, kept] = operands_;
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
    if (kept) throw InvalidInput("a sparse product takes no block scales");
    const std::size_t blocks = divide_up(k, scales->scaling.size);
    check_array("the array of A's scales", scales->a, Type::u8);
    check_fit("the array of A's scales", scales->a, m, blocks);
    check_array("the array of B's scales", scales->b, Type::u8);
    check_fit("the array of B's scales", scales->b, blocks, n);
  }
  if (!epilogue) return;
  if (!is_float(types.accumulator)) throw InvalidInput("integers take no alpha, beta or bias");
  if (epilogue->c) {
    check_array("C", epilogue->c->array, epilogue->c->type);
    check_fit("C", epilogue->c->array, m, n);
  }
  if (epilogue->bias) {
    check_array("the bias", epilogue->bias->array, epilogue->bias->type);
    check_fit("the bias", epilogue->bias->array, 1, n);
  }
}

Product Gemm::product(std::size_t index) const {
  const auto& [types, a, b, c, scales, epilogue, kept] = operands_;
  Product product{.types = types,
                  .m = rows_of(a),
                  .n = b.shape.back(),
                  .k = rows_of(b),
                  .a = matrix_of(a, index, size_of(types.a)),
                  .b = matrix_of(b, index, size_of(types.b))};
  if (c) product.c = matrix_of(*c, index, size_of(types.accumulator));
  if (kept) product.kept = matrix_of(*kept, index, 1);
  if (scales) {
    product.scaling = scales->scaling;
    product.a_scales = matrix_of(scales->a, index, 1);
    product.b_scales = matrix_of(scales->b, index, 1);
  }
  return product;
}

std::optional<Epilogue> Gemm::epilogue(std::size_t index) const {
  if (!operands_.epilogue) return std::nullopt;
  const auto& [alpha, beta, c, bias] = *operands_.epilogue;
  Epilogue epilogue{alpha, beta};
  // As in BLAS, a beta of zero means that C is not read, and so may hold NaNs.
  if (c && beta != 0) epilogue.c = {c->type, matrix_of(c->array, index, size_of(c->type))};
  if (bias) {
    epilogue.bias = {bias->type, matrix_of(bias->array, index, size_of(bias->type))};
    epilogue.bias.array.columns = 0;  // so that every row is the first
  }
  return epilogue;
}

void Gemm::check(const GemmSettings& settings) const {
  const Type accumulator = operands_.types.accumulator;
  const Type result = settings.result_type.value_or(accumulator);
  if (result != accumulator && !(is_float(accumulator) && is_float(result))) {
    throw InvalidInput(
        fmt::format("a result type is for rounding floats, not {} to {}", accumulator, result));
  }
  const GemmOrder& order = settings.order;
  if (order.tf32_rounding && (operands_.types.a != Type::tf32 || operands_.types.b != Type::tf32)) {
    throw InvalidInput(
        fmt::format("a tf32 rounding needs the types tf32,tf32,f32, not {}", operands_.types));
  }
  if (order.leftover_first && operands_.scales)
    throw InvalidInput("a product with block scales cannot take its leftover first");
  for (const auto length : {order.split_k_size, order.promote_every, order.leftover_first}) {
    if (length == 0U) throw InvalidInput("a part of K cannot have length 0");
    if (length && operands_.scales && *length % operands_.scales->scaling.size != 0) {
      throw InvalidInput(fmt::format("a part of K of length {} would cut a scale's block of {}",
                                     *length, operands_.scales->scaling.size));
    }
    if (length && operands_.kept && *length % group_length(operands_.types.a) != 0) {
      throw InvalidInput(fmt::format("a part of K of length {} would cut a sparse group of {}",
                                     *length, group_length(operands_.types.a)));
    }
  }
}

bool Gemm::fixes_nan(const Summation& summation, const GemmSettings& settings) const {
  const Type accumulator = operands_.types.accumulator;
  return coopref::fixes_nan(summation) && settings.order == GemmOrder{} && !operands_.epilogue &&
         settings.result_type.value_or(accumulator) == accumulator;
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
    const std::size_t row = task / across % down * rows, column = task % across * columns;
    std::optional<Epilogue> finish = epilogue(index);
    if (finish) finish = finish->from(row, column);
    multiply(summation, whole.results(row, column, rows, columns), settings.order, finish, type);
  });
  return result;
}

}  // namespace coopref
