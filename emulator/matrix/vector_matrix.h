// Where the elements lie of a matrix that cooperative vectors are multiplied by. Vulkan leaves the
// optimal layouts to the device. These are Hopper's, as docs/explanation/vectors.md describes them.
#pragma once

#include <span>

#include "emulator/memory/access.h"
#include "emulator/profiles/capabilities.h"

namespace coopref {

struct VectorMatrix {
  Type component;
  std::uint32_t rows, columns;
  VectorLayout layout;
  std::uint64_t stride = 0;  // in bytes; optimal layouts ignore it

  /// The bytes of a row, or in column-major layout of a column.
  std::uint64_t line_size() const {
    return std::uint64_t{layout == VectorLayout::column_major ? rows : columns} *
           size_of(component);
  }
};

class VectorPlaces {
 public:
  VectorPlaces(const VectorCapabilities& device, const VectorMatrix& matrix);

  /// The type in which memory holds an element.
  Type stored() const { return stored_; }
  /// In bytes, from the matrix's start.
  std::uint64_t offset(std::uint32_t row, std::uint32_t column) const;
  /// Where a layout that holds the matrix twice has the element again.
  std::optional<std::uint64_t> second_offset(std::uint32_t row, std::uint32_t column) const;
  /// The bytes that belong to the matrix. An optimal layout is one line, with its padding.
  const Lines& lines() const { return lines_; }
  /// From the first of those bytes to the last.
  std::uint64_t size() const { return (lines_.count - 1) * lines_.pitch + lines_.size; }
  /// Whether `offset` also has a place for the padding up to a multiple of 8 rows and columns.
  bool has_fragments() const { return fragments_ != 0; }

 private:
  std::uint32_t registers_in(std::uint64_t group) const;

  Type stored_;
  Lines lines_{};
  std::uint64_t row_step_ = 0, column_step_ = 0;  // where there are no fragments
  std::uint64_t fragments_ = 0, fragments_across_ = 0, group_pitch_ = 0;
  bool is_doubled_ = false;
};

/// vkConvertCooperativeVectorMatrixNV. The spans hold the matrices, which have one shape.
void convert_matrix(const VectorCapabilities& device, const VectorMatrix& from,
                    std::span<const std::uint8_t> source, const VectorMatrix& to,
                    std::span<std::uint8_t> target);

/// Rounds to the nearest value of a float type, unless the bits already have that type.
inline Bits rounded_to(Type to, Type from, Bits bits) {
  return from == to ? bits : from_double(to, to_double(from, bits));
}

}  // namespace coopref
