#include "emulator/program/sparsity.h"

#include "emulator/numeric/sparse.h"

namespace coopref {

Bytes kept_by(std::uint32_t sparsity, const MatrixType& a) {
  // A group of two elements has only the first two choices.
  constexpr std::uint32_t quarters[][2] = {{0, 1}, {2, 3}, {0, 2}, {0, 3}, {1, 2}, {1, 3}};
  const std::uint32_t length = group_length(a.component), choices = length == 2 ? 2 : 6;
  Bytes kept(a.size());
  for (std::uint32_t row = 0; row < a.rows; ++row) {
    for (std::uint32_t group = 0; group < a.columns / length; ++group) {
      const std::uint32_t n = 256 * row + group + 1;
      const auto [first, second] = quarters[(sparsity * n * n >> 16) % choices];
      keep_quarters({&kept[row * a.columns + group * length], length}, first, second);
    }
  }
  return kept;
}

}  // namespace coopref
