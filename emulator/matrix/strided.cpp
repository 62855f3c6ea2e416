#include "emulator/matrix/strided.h"

#include <bit>

namespace coopref {
namespace {

/// The distance between lines, in bytes.
std::uint64_t checked_pitch(Context& context, const MatrixType& type, const Pointer& pointer,
                            std::int64_t stride, MemoryLayout layout) {
  context.begin_collective();
  if (stride < 0) context.fail(Rule::negative_stride, fmt::format("the stride is {}", stride));
  const std::uint64_t pitch = static_cast<std::uint64_t>(stride) * pointer.entry_size;
  const std::uint32_t alignment = std::min(16U, line_size(type, layout));
  if (!std::has_single_bit(alignment) || !std::has_single_bit(pointer.entry_size)) {
    context.report(Rule::ambiguous_alignment,
                   fmt::format("lines of {} bytes in entries of {} have no specified alignment",
                               line_size(type, layout), pointer.entry_size));
  } else if (pointer.offset % alignment != 0 || pitch % alignment != 0) {
    context.report(Rule::misaligned,
                   fmt::format("byte {} of {} and a stride of {} bytes must both be multiples of "
                               "{} (VUID-RuntimeSpirv-OpCooperativeMatrixLoadKHR-08986)",
                               pointer.offset, pointer.memory.name(), pitch, alignment));
  }
  return pitch;
}

template <std::size_t Size>
void flip_bytes(const std::uint8_t* from, std::uint8_t* to, std::size_t rows, std::size_t columns) {
  for (std::size_t r = 0; r < rows; ++r) {
#pragma GCC unroll 8
    for (std::size_t c = 0; c < columns; ++c, to += Size)
      std::memcpy(to, from + (c * rows + r) * Size, Size);
  }
}

Matrix flipped(const Matrix& matrix) {
  MatrixType type = matrix.type;
  std::swap(type.rows, type.columns);
  Matrix result(type);
  constexpr std::array by_size = {flip_bytes<1>, flip_bytes<2>, flip_bytes<4>, flip_bytes<8>};
  by_size[std::countr_zero(size_of(type.component))](
      matrix.elements.bytes().data(), result.elements.bytes().data(), type.rows, type.columns);
  for (std::uint32_t r = 0; matrix.elements.has_tolerance() && r < type.rows; ++r) {
    for (std::uint32_t c = 0; c < type.columns; ++c) result.set(r, c, matrix.at(c, r));
  }
  return result;
}

void store_rows(Context& context, const Matrix& matrix, const Pointer& pointer,
                std::uint64_t pitch) {
  const Lines rows{pointer.offset, line_size(matrix.type, MemoryLayout::row_major), pitch,
                   matrix.type.rows};
  Transfer(context, pointer.memory, pointer.robustness()).write(rows, matrix.elements);
}

}  // namespace

Matrix read_lines(Transfer& transfer, const MatrixType& type, std::uint64_t offset,
                  std::uint64_t pitch, MemoryLayout layout) {
  MatrixType stored = type;
  if (layout == MemoryLayout::column_major) std::swap(stored.rows, stored.columns);
  Matrix lines(stored);
  transfer.read({offset, line_size(type, layout), pitch, stored.rows}, lines.elements);
  if (layout == MemoryLayout::column_major) return flipped(lines);
  return lines;
}

Matrix load(Context& context, const MatrixType& type, const Pointer& pointer, std::int64_t stride,
            MemoryLayout layout) {
  const std::uint64_t pitch = checked_pitch(context, type, pointer, stride, layout);
  Transfer transfer(context, pointer.memory, pointer.robustness());
  return read_lines(transfer, type, pointer.offset, pitch, layout);
}

void store(Context& context, const Matrix& matrix, const Pointer& pointer, std::int64_t stride,
           MemoryLayout layout) {
  const std::uint64_t pitch = checked_pitch(context, matrix.type, pointer, stride, layout);
  if (stride == 0) context.report(Rule::store_stride, "a store needs a stride above 0");
  if (layout == MemoryLayout::row_major) return store_rows(context, matrix, pointer, pitch);
  store_rows(context, flipped(matrix), pointer, pitch);
}

}  // namespace coopref
