#include "emulator/matrix/tensor_address.h"

#include <algorithm>
#include <utility>

namespace coopref {
namespace {

/// The remainder that is never negative.
std::int64_t modulo(std::int64_t x, std::int64_t divisor) {
  const std::int64_t remainder = x % divisor;
  return remainder < 0 ? remainder + divisor : remainder;
}

}  // namespace

TensorAddressing::TensorAddressing(Context& context, const MatrixType& type,
                                   const TensorLayout& layout, const TensorView* view,
                                   Direction direction)
    : context_(context),
      layout_(layout),
      direction_(direction),
      rows_(type.rows),
      columns_(type.columns) {
  context.enforce(check_type(layout.type));
  for (std::uint32_t axis = 0; axis < layout.type.rank; ++axis) {
    if (layout.span[axis] == 0 || layout.block_size[axis] == 0) {
      context.fail(Rule::zero_extent,
                   fmt::format("axis {} has a span of {} and a block size of {}", axis,
                               layout.span[axis], layout.block_size[axis]));
    }
    if (direction == Direction::store && layout.block_size[axis] != 1) {
      context.report(Rule::store_block,
                     fmt::format("a store needs block sizes of 1; axis {} has {}", axis,
                                 layout.block_size[axis]));
    }
    if (!std::in_range<std::int32_t>(layout.dimension[axis])) {
      context.report(Rule::tensor_wrap,
                     fmt::format("the dimension of axis {} is {}, but coordinates are signed", axis,
                                 layout.dimension[axis]));
    }
  }
  if (view) adopt(*view);
}

void TensorAddressing::adopt(const TensorView& view) {
  context_.enforce(check_type(view.type));
  const std::uint32_t rank = view.type.rank();
  Axes extents = view.dimension, strides = view.stride;
  if (!view.type.has_dimensions) {
    if (rank != layout_.type.rank) {
      context_.fail(Rule::view_rank,
                    fmt::format("a view of rank {} takes its dimensions from a layout of rank {}",
                                rank, layout_.type.rank));
    }
    extents = layout_.span;
    strides[rank - 1] = 1;
    for (std::uint32_t axis = rank - 1; axis-- > 0;) {
      strides[axis] =
          wrapped(std::uint64_t{strides[axis + 1]} * extents[axis + 1], "a view stride");
    }
  }
  if (view.type.has_dimensions || !std::ranges::is_sorted(view.type.permutation)) view_rank_ = rank;
  for (std::uint32_t i = 0; i < rank; ++i) {
    const std::uint32_t axis = view.type.permutation[rank - 1 - i];
    if (extents[axis] == 0) {
      context_.fail(Rule::zero_extent, fmt::format("axis {} of the view has dimension 0", axis));
    }
    view_extents_[i] = extents[axis];
    view_strides_[i] = strides[axis];
  }
  clip_ = view.clip;
  wrapped(std::uint64_t{clip_.row_offset} + clip_.row_span, "the end of the clip's rows");
  wrapped(std::uint64_t{clip_.column_offset} + clip_.column_span, "the end of the clip's columns");
}

std::uint32_t TensorAddressing::wrapped(std::uint64_t value, std::string_view what) const {
  if (!std::in_range<std::uint32_t>(value)) [[unlikely]] {
    context_.report(Rule::tensor_wrap, fmt::format("{} is {}, beyond 32 bits", what, value));
  }
  return static_cast<std::uint32_t>(value);
}

std::uint32_t TensorAddressing::through_view(std::uint32_t position) const {
  std::uint32_t in_slice = 0;
  for (std::uint32_t i = 0; i < view_rank_; ++i) {
    in_slice = wrapped(in_slice + std::uint64_t{position % view_extents_[i]} * view_strides_[i],
                       "a position in the slice");
    position /= view_extents_[i];
  }
  return in_slice;
}

/// The coordinate that stands in for one outside the tensor, if any does.
std::optional<std::uint32_t> TensorAddressing::clamp(std::uint32_t axis, std::int32_t x) const {
  const std::int64_t extent = layout_.dimension[axis];
  const ClampMode mode = layout_.type.clamp_mode;
  if (mode == ClampMode::undefined) {
    context_.report(Rule::tensor_coordinate,
                    fmt::format("coordinate {} of axis {} lies outside its dimension of {}, and "
                                "the clamp mode is undefined",
                                x, axis, extent));
    return std::nullopt;
  }
  if (mode == ClampMode::constant || direction_ == Direction::store) return std::nullopt;
  if (extent < (mode == ClampMode::repeat_mirrored ? 2 : 1)) {
    context_.report(Rule::clamp_extent, fmt::format("{} has no meaning on axis {}, of dimension {}",
                                                    mode, axis, extent));
    return extent == 0 ? std::nullopt : std::optional(0U);
  }
  if (mode == ClampMode::clamp_to_edge) return x < 0 ? 0 : extent - 1;
  if (mode == ClampMode::repeat) return modulo(x, extent);
  // Unlike a sampler's mirror, this one does not double the edge.
  const std::int64_t period = 2 * extent - 2, phase = modulo(x, period);
  return phase < extent ? phase : period - phase;
}

TensorPlace TensorAddressing::locate(std::uint32_t row, std::uint32_t column) const {
  const std::uint32_t column_end = clip_.column_offset + clip_.column_span;
  if (row < clip_.row_offset || row >= clip_.row_offset + clip_.row_span ||
      column < clip_.column_offset || column >= column_end) {
    return {TensorPlace::Kind::clipped};
  }
  std::uint32_t position = (row - clip_.row_offset) * std::min(columns_, clip_.column_span) +
                           (column - clip_.column_offset);
  if (view_rank_ > 0) position = through_view(position);

  TensorPlace place;
  const std::uint32_t innermost = layout_.type.rank - 1;
  for (std::uint32_t axis = layout_.type.rank; axis-- > 0;) {
    const std::uint32_t in_span = position % layout_.span[axis];
    position /= layout_.span[axis];
    const std::int64_t sum = std::int64_t{in_span} + layout_.offset[axis];
    if (!std::in_range<std::int32_t>(sum)) [[unlikely]] {
      context_.report(Rule::tensor_wrap,
                      fmt::format("a coordinate of axis {} is {}, beyond 32 bits", axis, sum));
    }
    auto x = static_cast<std::uint32_t>(sum);
    const std::uint32_t block_size = layout_.block_size[axis];
    if (static_cast<std::int32_t>(x) < 0 || x >= layout_.dimension[axis]) {
      const auto clamped = clamp(axis, static_cast<std::int32_t>(x));
      // The rest of the run has the same coordinate on this axis.
      if (!clamped) return {.kind = TensorPlace::Kind::outside, .run = place.run};
      x = *clamped;
    } else if (axis == innermost && view_rank_ == 0 && block_size == 1 &&
               layout_.stride[axis] == 1) {
      place.run = std::min({std::min(columns_, column_end) - column, layout_.span[axis] - in_span,
                            layout_.dimension[axis] - x});
    }
    place.block[axis] = block_size == 1 ? x : x / block_size;
    place.in_block[axis] = x - place.block[axis] * block_size;
    place.index = wrapped(place.index + std::uint64_t{place.block[axis]} * layout_.stride[axis],
                          "a block's index");
  }
  return place;
}

std::optional<TensorTile> TensorAddressing::as_tile() const {
  const bool unclipped = clip_.row_offset == 0 && clip_.row_span >= rows_ &&
                         clip_.column_offset == 0 && clip_.column_span >= columns_;
  const bool transposed =
      view_rank_ == 2 && view_extents_ == Axes{columns_, rows_} && view_strides_ == Axes{rows_, 1};
  if (layout_.type.rank != 2 || layout_.stride[1] != 1 || !unclipped ||
      (view_rank_ > 0 && !transposed)) {
    return std::nullopt;
  }
  const auto shape = transposed ? std::array{columns_, rows_} : std::array{rows_, columns_};
  std::uint64_t first = 0, last = 0;
  for (std::uint32_t axis = 0; axis < 2; ++axis) {
    const std::int64_t start = layout_.offset[axis], end = start + shape[axis];
    if (layout_.span[axis] != shape[axis] || layout_.block_size[axis] != 1 || start < 0 ||
        end > layout_.dimension[axis] || !std::in_range<std::int32_t>(end)) {
      return std::nullopt;
    }
    first += start * layout_.stride[axis];
    last += (end - 1) * layout_.stride[axis];
  }
  if (!std::in_range<std::uint32_t>(last)) return std::nullopt;
  return TensorTile{static_cast<std::uint32_t>(first), layout_.stride[0],
                    transposed ? MemoryLayout::column_major : MemoryLayout::row_major};
}

}  // namespace coopref
