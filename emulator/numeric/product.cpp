#include "emulator/numeric/product.h"

#include <algorithm>

#include "emulator/numeric/float_environment.h"
#include "emulator/numeric/kernels/kernels.h"
#include "emulator/numeric/sparse.h"

namespace coopref {

Product Product::results(std::size_t row, std::size_t column, std::size_t rows,
                         std::size_t columns) const {
  Product part = *this;
  part.m = std::min(rows, m - row);
  part.n = std::min(columns, n - column);
  part.a = a.from(row, 0);
  part.kept = kept.from(row, 0);
  part.b = b.from(0, column);
  part.c = c.from(row, column);
  part.d = d.from(row, column);
  part.a_scales = a_scales.from(row, 0);
  part.b_scales = b_scales.from(0, column);
  return part;
}

Product Product::terms(std::size_t first, std::size_t count) const {
  Product part = *this;
  part.k = std::min(count, k - first);
  part.a = a.from(0, first);
  part.kept = kept.from(0, first);
  part.b = b.from(first, 0);
  if (scaling) {
    part.a_scales = a_scales.from(0, first / scaling->size);
    part.b_scales = b_scales.from(first / scaling->size, 0);
  }
  return part;
}

void multiply(const Summation& summation, const Product& product) {
  if (product.kept.data) return multiply_sparse(summation, product);
  const DefaultFloatEnvironment environment;
  for (std::size_t row = 0; row < product.m; row += kernel_rows) {
    for (std::size_t column = 0; column < product.n; column += kernel_columns) {
      run_kernel(summation, product.results(row, column, kernel_rows, kernel_columns));
    }
  }
}

}  // namespace coopref
