// The part of a matrix that each invocation holds, and access to it by component index.
#pragma once

#include <array>
#include <vector>

#include "emulator/matrix/context.h"
#include "emulator/matrix/matrix.h"

namespace coopref {

/// Which element each component of each invocation holds. Several may hold the same one.
struct LaneLayout {
  std::uint32_t invocations = 0;
  std::uint32_t length = 0;
  std::vector<std::uint32_t> elements;  // row * columns + column, invocation by invocation
  Evidence evidence = Evidence::assumed;

  std::uint32_t element(std::uint32_t invocation, std::uint32_t index) const {
    return elements[invocation * length + index];
  }
  bool has_copies(const MatrixType& type) const { return elements.size() > type.size(); }
};

/// The profile's layout. Where it has none, elements are dealt out to the invocations in turn.
LaneLayout lane_layout(const Profile& profile, const MatrixType& type, std::uint32_t invocations,
                       std::optional<std::uint64_t> shuffle = {});

/// The components of one matrix while invocations work on them separately.
class Fragments {
 public:
  Fragments(Context& context, const Matrix& matrix);

  /// `invocation` counts within the matrix's scope.
  Element get(std::uint32_t invocation, std::uint32_t index) const;
  void set(std::uint32_t invocation, std::uint32_t index, const Element& value);

  /// The whole matrix again, for the next collective operation. Copies must agree.
  Matrix joined() const;

 private:
  std::size_t slot(std::uint32_t invocation, std::uint32_t index) const;

  Context& context_;
  MatrixType type_;
  LaneLayout layout_;
  std::vector<Element> slots_;
};

void check_component(const Context& context, const MatrixType& type, const LaneLayout& layout,
                     std::uint32_t index);

/// OpCooperativeMatrixGetCoordinateEXT: the row and the column of the element that a component
/// holds. Both are undefined for an index past the length. `invocation` counts within the scope.
std::array<Element, 2> coordinate(const MatrixType& type, const LaneLayout& layout,
                                  std::uint32_t invocation, std::uint32_t index);

/// OpCooperativeMatrixLengthKHR.
std::uint32_t length(Context& context, const MatrixType& type);

}  // namespace coopref
