// The values of one subgroup, with the lanes side by side.
#pragma once

#include <bit>
#include <cstdlib>
#include <memory>
#include <vector>

#include "emulator/spirv/matrix_value.h"

namespace coopref::spirv {

/// The number of a register. A composite takes consecutive ones.
using Cell = std::uint32_t;
/// A bit for each lane.
using Mask = std::uint64_t;

inline constexpr std::uint32_t max_lanes = 64;
using LaneValues = std::array<Bits, max_lanes>;

constexpr Mask lane_bit(std::uint32_t lane) { return Mask{1} << lane; }
constexpr Mask first_lanes(std::uint32_t count) {
  return count == 0 ? 0 : ~Mask{0} >> (64 - count);
}
constexpr bool has_lane(Mask lanes, std::uint32_t lane) { return (lanes >> lane & 1) != 0; }
constexpr std::uint32_t first_lane(Mask lanes) { return std::countr_zero(lanes); }
constexpr std::uint32_t last_lane(Mask lanes) { return std::bit_width(lanes) - 1; }

template <class Visit>
void for_lanes(Mask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(first_lane(lanes));
}

struct Register {
  Bits value = 0;       // of every lane, unless it varies
  Mask undefined = 0;   // the lanes whose value is
  bool varies = false;  // most values are the same in all lanes, and are computed once
  SharedMatrix matrix;  // in place of all the above
};

/// Each function that writes takes the lanes that must `keep` their values. The others are written.
class Registers {
 public:
  /// Starts as a copy of `image`, in which nothing varies.
  Registers(std::vector<Register> image, std::uint32_t lanes, std::uint32_t subgroup);

  std::uint32_t lanes() const { return lanes_; }
  const Register& operator[](Cell cell) const { return cells_[cell]; }
  /// For the builder, which computes constants in registers that grow and never vary.
  std::vector<Register>& cells() { return cells_; }

  Bits bits(Cell cell, std::uint32_t lane) const {
    return cells_[cell].varies ? row(cell)[lane] : cells_[cell].value;
  }
  Element element(Cell cell, std::uint32_t lane) const {
    return {bits(cell, lane), {.undefined = has_lane(cells_[cell].undefined, lane)}};
  }
  /// The value of each lane. A uniform one is spread over `spare`.
  const Bits* values(Cell cell, LaneValues& spare) const;
  /// Those of `lanes` whose value is that of the first of them.
  Mask agreeing(Cell cell, Mask lanes) const;
  /// The lanes whose value is not zero.
  Mask truth(Cell cell) const;

  void set(Cell cell, Bits value, Mask undefined, Mask keep) {
    if (keep != 0) return merge(cell, value, undefined, keep);
    Register& to = cells_[cell];
    to.value = value;
    to.undefined = undefined;
    to.varies = false;
  }
  void set_each(Cell cell, const Bits* values, Mask undefined, Mask keep);
  /// The lanes' values, to be written in place; `undefined` is as it will be afterwards.
  Bits* open(Cell cell, Mask undefined, Mask keep);
  Bits* row(Cell cell) const { return rows_.get() + std::size_t{cell} * lanes_; }
  void copy(Cell to, Cell from, Mask keep) {
    const Register& source = cells_[from];
    if (source.varies) return set_each(to, row(from), source.undefined, keep);
    if (source.matrix) return set_matrix(to, source.matrix, keep);
    set(to, source.value, source.undefined, keep);
  }
  void make_undefined(Cell cell, Mask lanes);

  void set_matrix(Cell cell, SharedMatrix matrix, Mask keep = 0);
  /// The lane's number within the scope of a matrix type.
  std::uint32_t invocation(const DataType& type, std::uint32_t lane) const {
    return type.matrix.scope == Scope::subgroup ? lane : subgroup_ * lanes_ + lane;
  }
  Element component(const MatrixValue& matrix, std::uint32_t lane, std::uint32_t index) const;
  /// One lane's components, to be changed.
  std::span<Element> components(Cell cell, std::uint32_t lane);

 private:
  struct Free {
    void operator()(Bits* rows) const { std::free(rows); }
  };

  void merge(Cell cell, Bits value, Mask undefined, Mask keep);

  std::vector<Register> cells_;
  std::unique_ptr<Bits, Free> rows_;  // from calloc, so that those that never vary take no memory
  std::uint32_t lanes_, subgroup_;
};

}  // namespace coopref::spirv
