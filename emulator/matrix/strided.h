// OpCooperativeMatrixLoadKHR and OpCooperativeMatrixStoreKHR.
#pragma once

#include "emulator/matrix/matrix.h"
#include "emulator/matrix/transfer.h"

namespace coopref {

constexpr auto names(MemoryLayout) { return name_list("row-major", "column-major"); }

/// The bytes of one row, or of one column if columns are consecutive.
constexpr std::uint32_t line_size(const MatrixType& type, MemoryLayout layout) {
  return (layout == MemoryLayout::row_major ? type.columns : type.rows) * size_of(type.component);
}

/// The stride counts entries of the pointer's array. Bits move unchanged.
Matrix load(Context& context, const MatrixType& type, const Pointer& pointer, std::int64_t stride,
            MemoryLayout layout);
void store(Context& context, const Matrix& matrix, const Pointer& pointer, std::int64_t stride,
           MemoryLayout layout);

/// A load without its rules of alignment: lines that start `pitch` bytes apart.
Matrix read_lines(Transfer& transfer, const MatrixType& type, std::uint64_t offset,
                  std::uint64_t pitch, MemoryLayout layout);

}  // namespace coopref
