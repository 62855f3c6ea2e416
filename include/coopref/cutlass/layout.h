// CUTLASS's matrix layouts, and loads and stores through them. See docs/reference/cpp-dialects.md.
#pragma once

#include <array>
#include <cstdint>

#include "coopref/coopmat.h"

namespace coopref::cutlass {

/// Indices, the outermost first.
template <int Rank, class Index = int>
using Coord = std::array<Index, Rank>;

/// A Coord of as many axes as arguments.
constexpr auto make_Coord(std::integral auto... indices) {
  return Coord<sizeof...(indices)>{static_cast<int>(indices)...};
}

/// A position in a matrix, or its extent.
class MatrixCoord {
 public:
  constexpr MatrixCoord() = default;
  constexpr MatrixCoord(int row, int column) : row_(row), column_(column) {}

  constexpr int row() const { return row_; }
  constexpr int column() const { return column_; }
  bool operator==(const MatrixCoord&) const = default;

 private:
  int row_ = 0, column_ = 0;
};

namespace layout {

/// The values are the opposite of SPIR-V's.
enum class Matrix { kColumnMajor, kRowMajor };

namespace detail {

/// Lines, which are rows or columns, in groups whose elements alternate. The stride is the
/// distance between groups.
template <int Interleave>
class Lines {
  static_assert(Interleave >= 1, "an interleave is at least 1");

 public:
  static constexpr int kRank = 2, kStrideRank = 1;
  using Index = std::int32_t;
  using LongIndex = std::int64_t;
  using TensorCoord = MatrixCoord;
  using Stride = Coord<kStrideRank, LongIndex>;

  /// The offset of an element.
  constexpr LongIndex operator()(MatrixCoord coord) const {
    const MatrixCoord at = by_line(order_, coord);
    return at.row() / Interleave * stride_[0] + LongIndex{at.column()} * Interleave +
           at.row() % Interleave;
  }

  /// The element at an offset.
  constexpr MatrixCoord inverse(LongIndex offset) const {
    if (stride_[0] == 0) throw InvalidInput("inverse: a layout of stride 0 has none");
    const LongIndex group = offset / stride_[0], within = offset % stride_[0];
    return by_line(order_, {static_cast<Index>(group * Interleave + within % Interleave),
                            static_cast<Index>(within / Interleave)});
  }

  /// It includes the padding after the last line.
  constexpr LongIndex capacity(MatrixCoord extent) const {
    return (LongIndex{by_line(order_, extent).row()} + Interleave - 1) / Interleave * stride_[0];
  }

  /// The leading dimension, to read or write.
  constexpr Stride stride() const { return stride_; }
  constexpr Stride& stride() { return stride_; }
  constexpr LongIndex stride(int index) const { return stride_.at(index); }
  constexpr LongIndex& stride(int index) { return stride_.at(index); }

 protected:
  constexpr Lines(LongIndex ldm, Matrix order) : stride_{ldm}, order_(order) {
    if (order != Matrix::kColumnMajor && order != Matrix::kRowMajor) {
      throw InvalidInput("layout must be kColumnMajor or kRowMajor");
    }
  }

  static constexpr LongIndex packed_stride(MatrixCoord extent, Matrix order) {
    return LongIndex{by_line(order, extent).column()} * Interleave;
  }

 private:
  /// Between (row, column) and (line, position in it), in either direction.
  static constexpr MatrixCoord by_line(Matrix order, MatrixCoord coord) {
    return order == Matrix::kRowMajor ? coord : MatrixCoord(coord.column(), coord.row());
  }

  Stride stride_;
  Matrix order_;
};

template <Matrix Order, int Interleave>
struct FixedOrder : Lines<Interleave> {
  static constexpr int kInterleave = Interleave;

  constexpr FixedOrder(std::int64_t ldm = 0) : Lines<Interleave>(ldm, Order) {}

  /// The layout without padding.
  static constexpr FixedOrder packed(MatrixCoord extent) {
    return FixedOrder::packed_stride(extent, Order);
  }
};

}  // namespace detail

/// Layouts whose order is in their type. Each is made from its leading dimension.
template <int Interleave>
using RowMajorInterleaved = detail::FixedOrder<Matrix::kRowMajor, Interleave>;
template <int Interleave>
using ColumnMajorInterleaved = detail::FixedOrder<Matrix::kColumnMajor, Interleave>;
using RowMajor = RowMajorInterleaved<1>;
using ColumnMajor = ColumnMajorInterleaved<1>;

/// Row-major or column-major, chosen at run time.
struct ContiguousMatrix : detail::Lines<1> {
  constexpr ContiguousMatrix(LongIndex ldm = 0, Matrix layout = Matrix::kColumnMajor)
      : Lines(ldm, layout) {}

  /// The layout without padding.
  static constexpr ContiguousMatrix packed(MatrixCoord extent,
                                           Matrix layout = Matrix::kColumnMajor) {
    return {packed_stride(extent, layout), layout};
  }
};

}  // namespace layout

/// A pointer, and any layout that maps a MatrixCoord to an offset from it.
template <class Element, class Layout>
class TensorRef {
 public:
  TensorRef(Ptr<Element> data, Layout layout) : data_(std::move(data)), layout_(layout) {}

  const Ptr<Element>& data() const { return data_; }
  const Layout& layout() const { return layout_; }
  std::int64_t offset(MatrixCoord coord) const { return layout_(coord); }
  /// One element, to read or write.
  auto at(MatrixCoord coord) const { return data_[offset(coord)]; }

 private:
  Ptr<Element> data_;
  Layout layout_;
};

namespace detail {

template <class Matrix, class Element, class Layout>
core::Offsets offsets(const TensorRef<Element, Layout>& ref, MatrixCoord origin) {
  static_assert(std::is_same_v<const Element, const typename Matrix::value_type>,
                "the TensorRef must hold the matrix's component type");
  return [&ref, origin](int row, int column) {
    return ref.offset({origin.row() + row, origin.column() + column});
  };
}

}  // namespace detail

/// Element (r, c) of the matrix is that of `from` at `origin` + (r, c).
template <core::AnyCoopMat Matrix, class Element, class Layout>
void load(Matrix& matrix, const TensorRef<Element, Layout>& from, MatrixCoord origin = {}) {
  matrix = Matrix(
      core::gather(Matrix::kind, from.data().address(), detail::offsets<Matrix>(from, origin)));
}

/// The reverse of `load`.
template <core::AnyCoopMat Matrix, class Element, class Layout>
void store(const Matrix& matrix, const TensorRef<Element, Layout>& to, MatrixCoord origin = {}) {
  static_assert(!std::is_const_v<Element>, "a store needs writable memory");
  core::scatter(matrix.value(), to.data().address(), detail::offsets<Matrix>(to, origin));
}

}  // namespace coopref::cutlass
