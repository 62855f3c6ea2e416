#include "emulator/api/host_matrix.h"

#include <cmath>

#include "emulator/numeric/format.h"

namespace coopref {
namespace {

std::size_t count_of(const std::vector<std::size_t>& shape) {
  std::size_t count = 1;
  for (const std::size_t extent : shape) count *= extent;
  return count;
}

}  // namespace

void check_result_shape(const HostMatrix& got, const std::vector<std::size_t>& shape) {
  const bool flat = got.shape.size() == 1 || shape.size() == 1;
  if ((!flat && got.shape != shape) || got.bytes.size() != count_of(shape) * size_of(got.type)) {
    throw InvalidInput(fmt::format("got has shape {}, but {} is expected", got.shape, shape));
  }
}

std::optional<std::string> first_difference(const HostMatrix& got, const HostMatrix& expected,
                                            bool any_nan) {
  check_result_shape(got, expected.shape);
  const Type type = expected.type;
  const std::uint32_t size = size_of(type);
  const auto at = [&](const HostMatrix& matrix, std::size_t i) {
    return read_bits(&matrix.bytes[i * size], size);
  };
  const auto is_nan = [&](Bits bits) { return std::isnan(to_double(type, bits)); };
  const std::size_t count = expected.bytes.size() / size;
  std::size_t differing = 0, first = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Bits x = at(got, i), y = at(expected, i);
    if (x == y || (any_nan && is_nan(x) && is_nan(y))) continue;
    if (differing++ == 0) first = i;
  }
  if (differing == 0) return std::nullopt;

  std::vector<std::size_t> position = expected.shape;
  for (std::size_t axis = position.size(), rest = first; axis-- > 0; rest /= expected.shape[axis]) {
    position[axis] = rest % expected.shape[axis];
  }
  return fmt::format("{} of {} elements differ. The first is {}: {}, where {} is expected.\n",
                     differing, count, position, describe(type, at(got, first)),
                     describe(type, at(expected, first)));
}

HostMatrix HostMatrix::transposed() const {
  const std::size_t size = size_of(type);
  if (shape.size() != 2 || bytes.size() != count_of(shape) * size) {
    throw InvalidInput(fmt::format("transposed: {} elements are no matrix of shape {}",
                                   bytes.size() / size, shape));
  }
  const std::size_t rows = shape[0], columns = shape[1];
  HostMatrix result = *this;
  result.shape = {columns, rows};
  for (std::size_t i = 0; i < rows * columns; ++i) {
    std::memcpy(&result.bytes[(i % columns * rows + i / columns) * size], &bytes[i * size], size);
  }
  return result;
}

}  // namespace coopref
