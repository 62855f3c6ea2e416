// The registers in which a warp holds a matrix, and which element lies where.
#pragma once

#include "emulator/simt/registers.h"

namespace coopref::ptx {

/// All fragments are made of tiles. A tile has 8 lines, one for each four lanes, and each lane
/// holds `run` neighbours of its line (ISA 9.7.14.5; wmma's were measured on an H100).
struct FragmentShape {
  std::uint32_t rows, columns;
  std::uint32_t bits;  // of an element
  std::uint32_t run;
  bool lines_are_columns = false;
  /// Two tiles across the lines come first, as in A. Otherwise those along them do, as in B.
  bool in_pairs = true;
  std::uint32_t pitch = columns;  // of the array that it is moved to and from

  auto operator<=>(const FragmentShape&) const = default;
};

struct FragmentLayout {
  explicit FragmentLayout(const FragmentShape& shape);

  FragmentShape shape;
  /// For each element of a lane, for each lane: row * pitch + column.
  std::vector<std::uint16_t> places;

  std::uint32_t words() const { return shape.rows * shape.columns * shape.bits / 1024; }
};

/// Which results of a product are undefined.
class Taint {
 public:
  void clear() { elements_.clear(); }
  bool empty() const { return elements_.empty(); }
  /// `Agent::all` stands for any row, or any column.
  void add(const Shape& shape, std::uint32_t row, std::uint32_t column, simt::Site origin);
  bool has(std::size_t element) const { return elements_[element] != 0; }
  simt::Site origin() const { return origin_; }

 private:
  Bytes elements_;
  simt::Site origin_ = 0;
};

/// In arrays, an element of less than a byte has a byte to itself.
struct Fragment {
  std::shared_ptr<const FragmentLayout> layout;
  /// An f16 fragment of wmma repeats its words; only the first of each is read.
  std::vector<simt::Register> words;

  const FragmentShape& shape() const { return layout->shape; }
  void gather(const simt::Registers& registers, std::uint8_t* elements) const;
  /// The taint counts the elements from `first` on.
  void scatter(simt::Registers& registers, const std::uint8_t* elements, const Taint& taint,
               std::size_t first = 0) const;
  void for_undefined(
      const simt::Registers& registers,
      const std::function<void(std::uint32_t row, std::uint32_t column, simt::Site)>& visit) const;
};

}  // namespace coopref::ptx
