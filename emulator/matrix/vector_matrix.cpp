#include "emulator/matrix/vector_matrix.h"

#include <algorithm>

#include "emulator/support/multiples.h"

namespace coopref {
namespace {

// A fragment is what one register of a subgroup gives to a tensor core: 8 rows of 16 bytes. A group
// holds up to four, so that each lane finds its four words side by side.
constexpr std::uint32_t fragment_rows = 8, fragment_width = 16, word_size = 4;
constexpr std::uint32_t fragment_size = fragment_rows * fragment_width, fragments_in_group = 4;

}  // namespace

VectorPlaces::VectorPlaces(const VectorCapabilities& device, const VectorMatrix& matrix)
    : stored_(is_optimal(matrix.layout) ? device.held_as(matrix.component) : matrix.component) {
  const std::uint32_t size = size_of(stored_);
  const std::uint64_t row_size = std::uint64_t{matrix.columns} * size;
  if (!is_optimal(matrix.layout)) {
    const bool by_rows = matrix.layout == VectorLayout::row_major;
    row_step_ = by_rows ? matrix.stride : size;
    column_step_ = by_rows ? size : matrix.stride;
    lines_ = {0, matrix.line_size(), matrix.stride, by_rows ? matrix.rows : matrix.columns};
  } else if (size == word_size) {
    row_step_ = round_up(row_size, fragment_width);
    column_step_ = size;
    lines_ = {0, (matrix.rows - 1) * row_step_ + row_size};
  } else {
    const bool trains = matrix.layout == VectorLayout::training_optimal;
    fragments_across_ = divide_up(row_size, fragment_width);
    fragments_ = divide_up(matrix.rows, fragment_rows) * fragments_across_;
    group_pitch_ = (trains ? 2 : 1) * fragments_in_group * fragment_size;
    is_doubled_ = size == 1 && !trains;
    const std::uint64_t last = (fragments_ - 1) / fragments_in_group;
    lines_ = {0,
              (is_doubled_ ? 2 : 1) * (last * group_pitch_ + registers_in(last) * fragment_size)};
  }
}

std::uint32_t VectorPlaces::registers_in(std::uint64_t group) const {
  return std::bit_ceil(
      std::min<std::uint64_t>(fragments_ - group * fragments_in_group, fragments_in_group));
}

std::uint64_t VectorPlaces::offset(std::uint32_t row, std::uint32_t column) const {
  if (!has_fragments()) return row * row_step_ + column * column_step_;
  const std::uint32_t byte = column * size_of(stored_);
  const std::uint64_t fragment = row / fragment_rows * fragments_across_ + byte / fragment_width;
  const std::uint64_t group = fragment / fragments_in_group;
  const std::uint32_t lane =
      (row % fragment_rows * fragment_width + byte % fragment_width) / word_size;
  return group * group_pitch_ +
         (lane * registers_in(group) + fragment % fragments_in_group) * word_size +
         byte % word_size;
}

// There a lane has the columns that it holds of a result: 0, 1, 8 and 9, and so on.
std::optional<std::uint64_t> VectorPlaces::second_offset(std::uint32_t row,
                                                         std::uint32_t column) const {
  if (!is_doubled_) return std::nullopt;
  return size() / 2 + offset(row, (column & ~14U) | (column & 6) << 1 | (column & 8) >> 2);
}

void convert_matrix(const VectorCapabilities& device, const VectorMatrix& from,
                    std::span<const std::uint8_t> source, const VectorMatrix& to,
                    std::span<std::uint8_t> target) {
  const VectorPlaces read(device, from), written(device, to);
  if (is_optimal(to.layout)) std::ranges::fill(target.first(written.size()), 0);
  for (std::uint32_t row = 0; row < from.rows; ++row) {
    for (std::uint32_t column = 0; column < from.columns; ++column) {
      Bits bits = read_bits(&source[read.offset(row, column)], size_of(read.stored()));
      bits = rounded_to(to.component, read.stored(), bits);
      bits = rounded_to(written.stored(), to.component, bits);
      write_bits(&target[written.offset(row, column)], size_of(written.stored()), bits);
      if (const auto again = written.second_offset(row, column))
        write_bits(&target[*again], size_of(written.stored()), bits);
    }
  }
}

}  // namespace coopref
