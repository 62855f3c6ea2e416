// The values of one subgroup, with the lanes side by side, and which of their bits are undefined.
#pragma once

#include <optional>
#include <span>

#include "emulator/simt/code.h"
#include "emulator/simt/recycled_bytes.h"

namespace coopref::simt {

/// One lane's value. Undefined bits are computed like the others, but mean nothing.
struct LaneValue {
  Bits bits = 0;
  Bits undefined = 0;
  Site origin = 0;  // where they arose

  static LaneValue unknown(Site origin, Bits bits = 0) { return {bits, ~Bits{0}, origin}; }
};

/// Some lanes, both as a mask and as a row in which they have all bits set.
struct Selection {
  Mask lanes = 0;
  alignas(64) std::array<Word, max_lanes> row;
};

class Registers {
 public:
  Registers(const Code& code, std::uint32_t subgroup, Mask present);

  std::uint32_t size() const { return static_cast<std::uint32_t>(marked_.size()); }
  std::uint32_t lanes() const { return lanes_; }
  std::uint32_t length() const { return length_; }
  const RowKernels& kernels() const { return kernels_; }

  /// What a row kernel takes as `active`.
  const Word* active(const Selection& selection) const {
    const bool is_usual = length_ == usual_lanes && selection.lanes == first_lanes(usual_lanes);
    return is_usual ? nullptr : selection.row.data();
  }
  void select(Selection& selection, Mask lanes) const {
    selection.lanes = lanes;
    kernels_.expand(lanes, selection.row.data(), length_);
  }
  Selection select(Mask lanes) const {
    Selection selection;
    select(selection, lanes);
    return selection;
  }

  // Whole rows.
  Word* row(Register at) const { return rows_ + std::size_t{at} * length_; }
  /// By register: the lanes in which it has undefined bits.
  Mask* marked() { return marked_.data(); }
  Mask marked(Register at) const { return marked_[at]; }
  Mask marked(Range range) const {
    Mask lanes = 0;
    for (Register at = range.first; at < range.end(); ++at) lanes |= marked_[at];
    return lanes;
  }
  Mask truth(Register at) const { return ~kernels_.equal(row(at), 0, length_); }
  /// Those of `lanes` whose values are those of the first of them.
  Mask agreeing(Range range, Mask lanes) const {
    return lanes & kernels_.agreeing(row(range.first), range.count, first_lane(lanes), length_);
  }
  void fill(Scalar to, const LaneValue& value, const Selection& selection);
  void copy(Register to, Range from, bool has_matrices, const Selection& selection);
  /// Makes a result wholly undefined in the lanes in which an operand has undefined bits, and
  /// defined in the others. Its bits stay.
  void spread(Scalar result, std::span<const Scalar> operands, const Selection& selection);
  /// The bits stay.
  void make_undefined(Register at, Mask lanes, Site origin);

  // Single lanes.
  Bits bits(Scalar from, std::uint32_t lane) const {
    const Word* words = row(from.first) + lane;
    return from.width > 32 ? words[0] | Bits{words[length_]} << 32 : words[0];
  }
  void set_bits(Scalar to, std::uint32_t lane, Bits bits) const {
    Word* words = row(to.first) + lane;
    words[0] = static_cast<Word>(bits);
    if (to.width > 32) words[length_] = static_cast<Word>(bits >> 32);
  }
  LaneValue get(Scalar from, std::uint32_t lane) const {
    const bool is_defined = from.width <= 32 && !has_lane(marked_[from.first], lane);
    return is_defined ? LaneValue{bits(from, lane)} : get_with_marks(from, lane);
  }
  void put(Scalar to, std::uint32_t lane, const LaneValue& value) {
    if (to.words() != 1 || (value.undefined | marked_[to.first]) != 0)
      return put_with_marks(to, lane, value);
    set_bits(to, lane, value.bits);
  }

  // Matrices.
  const SharedMatrix& matrix(Register at) const {
    if (!matrices_[at]) lacks_matrix();
    return matrices_[at];
  }
  void set_matrix(Register at, SharedMatrix matrix) { matrices_[at] = std::move(matrix); }
  /// The lane's number within the scope of a matrix.
  std::uint32_t invocation(const MatrixKind& kind, std::uint32_t lane) const {
    return kind.type.scope == Scope::subgroup ? lane : subgroup_ * lanes_ + lane;
  }
  Element component(const MatrixValue& matrix, std::uint32_t lane, std::uint32_t index) const;
  void set_component(Register at, std::uint32_t lane, std::uint32_t index, const LaneValue& value);

  /// Adds all values to a record, by which equal states are recognised.
  void record(std::vector<Word>& state) const;

 private:
  Word* undefined_row(Register at) const { return row(size() + 2 * at); }
  Word* origin_row(Register at) const { return undefined_row(at) + length_; }
  LaneValue get_with_marks(Scalar from, std::uint32_t lane) const;
  void put_with_marks(Scalar to, std::uint32_t lane, const LaneValue& value);
  void copy_matrix(Register to, const SharedMatrix& from, Mask lanes);
  [[noreturn]] static void lacks_matrix();

  const RowKernels& kernels_;
  std::uint32_t lanes_, length_, subgroup_;
  Mask present_;
  std::vector<Mask> marked_;
  std::vector<SharedMatrix> matrices_;
  /// The values, and after them their undefined bits and origins, which count only in marked lanes.
  /// The rows of `Code::window` come last. Rows that no step touches take no memory.
  std::optional<RecycledBytes> storage_;
  Word* rows_;
};

inline Element as_element(const LaneValue& value) {
  return {value.bits, {.undefined = value.undefined != 0}};
}

inline LaneValue as_datum(const Element& element, const History& history) {
  if (!element.tolerance.undefined) return {element.bits};
  return LaneValue::unknown(history.origin.value_or(0), element.bits);
}

}  // namespace coopref::simt
