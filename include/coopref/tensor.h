// Tensor layouts and views (SPV_NV_tensor_addressing). docs/explanation/tensors.md explains them.
// Each mutator returns a changed copy, and takes one value for each axis, the outermost first.
#pragma once

#include <array>
#include <cstdint>

#include "coopref/core.h"

namespace coopref::core {

/// Negative values wrap, as SPIR-V's offsets do.
template <std::size_t Count, class... Values>
std::array<std::uint32_t, sizeof...(Values)> words(Values... values) {
  static_assert(sizeof...(Values) == Count,
                "give one value for each axis; to a slice, an offset and a span for each");
  return {static_cast<std::uint32_t>(values)...};
}

}  // namespace coopref::core

namespace coopref::inline v1 {

/// Where a tensor lies in memory, and which slice of it a matrix covers.
template <std::uint32_t Dim, ClampMode Mode = ClampMode::undefined>
class TensorLayout {
  static_assert(Dim >= 1 && Dim <= 5, "a tensor layout has 1 to 5 dimensions");

 public:
  /// The elements along each axis that share a record. Set it before the dimension.
  [[nodiscard]] TensorLayout block_size(std::integral auto... sizes) const {
    return with(core::LayoutField::block_size, core::words<Dim>(sizes...));
  }
  /// Also packs the strides and undoes any slice.
  [[nodiscard]] TensorLayout dimension(std::integral auto... extents) const {
    return with(core::LayoutField::dimension, core::words<Dim>(extents...));
  }
  /// In blocks.
  [[nodiscard]] TensorLayout stride(std::integral auto... strides) const {
    return with(core::LayoutField::stride, core::words<Dim>(strides...));
  }
  /// Offsets are signed, and add up. Spans are replaced.
  [[nodiscard]] TensorLayout slice(std::integral auto... offsets_and_spans) const {
    return with(core::LayoutField::slice, core::words<2 * Dim>(offsets_and_spans...));
  }
  /// The bits that ClampMode::constant loads. They are not converted.
  [[nodiscard]] TensorLayout clamp_value(std::uint32_t bits) const {
    return with(core::LayoutField::clamp_value, std::array{bits});
  }

  // For coopref's own headers.
  const core::Layout& state() const { return state_; }

 private:
  TensorLayout with(core::LayoutField field, core::Words operands) const {
    TensorLayout changed = *this;
    changed.state_ = core::with(state_, field, operands);
    return changed;
  }

  core::Layout state_ = core::new_layout(Dim, Mode);
};

/// How a matrix is laid over a layout's slice. P lists the axes from the slowest to the fastest.
template <std::uint32_t Dim, bool HasDimensions, std::uint32_t... P>
class TensorView {
  static_assert(Dim >= 1 && Dim <= 5, "a tensor view has 1 to 5 dimensions");
  static_assert(sizeof...(P) == Dim && ((P < Dim ? 1U << P : 0) | ... | 0) == (1U << Dim) - 1,
                "a tensor view's permutation names each of its axes once");

 public:
  /// Also packs the strides.
  [[nodiscard]] TensorView dimension(std::integral auto... extents) const {
    return with(core::ViewField::dimension, core::words<Dim>(extents...));
  }
  /// In positions of the slice; 0 broadcasts.
  [[nodiscard]] TensorView stride(std::integral auto... strides) const {
    return with(core::ViewField::stride, core::words<Dim>(strides...));
  }
  /// The rectangle of the matrix that takes part.
  [[nodiscard]] TensorView clip(std::uint32_t row_offset, std::uint32_t row_span,
                                std::uint32_t column_offset, std::uint32_t column_span) const {
    return with(core::ViewField::clip,
                std::array{row_offset, row_span, column_offset, column_span});
  }

  // For coopref's own headers, with a layout of this rank.
  template <std::uint32_t LayoutDim>
  const core::View& state() const {
    static_assert(HasDimensions || LayoutDim == Dim,
                  "a view without dimensions of its own must have the layout's rank");
    return state_;
  }

 private:
  TensorView with(core::ViewField field, core::Words operands) const {
    TensorView changed = *this;
    changed.state_ = core::with(state_, field, operands);
    return changed;
  }

  core::View state_ = core::new_view(HasDimensions, std::array<std::uint32_t, sizeof...(P)>{P...});
};

}  // namespace coopref::inline v1
