#include "emulator/ptx/units/products.h"

namespace coopref::ptx {

void multiply(const Summation& summation, const Product& product, bool saturates) {
  if (!saturates || !product.c.data) return coopref::multiply(summation, product);
  // One instruction's products alone always fit.
  Bytes sums(4 * product.m * product.n);
  Product alone = product;
  alone.c = {};
  alone.d = {sums.data(), product.n, 4};
  coopref::multiply(summation, alone);
  for (std::size_t row = 0; row < product.m; ++row) {
    for (std::size_t column = 0; column < product.n; ++column) {
      const std::int64_t sum = to_integer(Type::s32, read_bits(product.c.at(row, column), 4)) +
                               to_integer(Type::s32, read_bits(alone.d.at(row, column), 4));
      write_bits(product.d.at(row, column), 4, std::clamp<std::int64_t>(sum, INT32_MIN, INT32_MAX));
    }
  }
}

bool can_join_along_k(const Summation& summation, const MulAddTypes& types, std::uint32_t k,
                      bool saturates) {
  const std::optional<int> block = block_length(summation);
  return is_float(types.accumulator) ? block && k % *block == 0 : !saturates;
}

}  // namespace coopref::ptx
