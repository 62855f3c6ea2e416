#include "emulator/matrix/tensor_layout.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace coopref {
namespace {

std::optional<Breach> check_rank(std::size_t rank) {
  if (rank >= 1 && rank <= max_rank) return std::nullopt;
  return Breach{Rule::tensor_rank, fmt::format("a rank is from 1 to {}, not {}", max_rank, rank)};
}

std::uint32_t packed_stride(Context& context, std::uint32_t axis, std::uint64_t stride) {
  if (!std::in_range<std::uint32_t>(stride)) {
    context.report(Rule::tensor_wrap,
                   fmt::format("the stride of axis {} would be {}, beyond 32 bits", axis, stride));
  }
  return static_cast<std::uint32_t>(stride);
}

}  // namespace

std::optional<Breach> check_type(const TensorLayoutType& type) { return check_rank(type.rank); }

std::optional<Breach> check_type(const TensorViewType& type) {
  if (auto breach = check_rank(type.permutation.size())) return breach;
  if (std::ranges::is_permutation(type.permutation, std::views::iota(0U, type.rank()))) {
    return std::nullopt;
  }
  return Breach{Rule::view_permutation, fmt::format("{} does not name each axis from 0 to {} once",
                                                    type.permutation, type.rank() - 1)};
}

std::uint64_t TensorLayout::least_stride(std::uint32_t axis, std::uint32_t inner_stride) const {
  // A block size of zero is reported when the layout is used.
  const std::uint64_t block = std::max(block_size[axis + 1], 1U);
  return inner_stride * ((dimension[axis + 1] + block - 1) / block);
}

void TensorLayout::set_block_size(Operands sizes) { std::ranges::copy(sizes, block_size.begin()); }

void TensorLayout::set_dimension(Context& context, Operands dimensions) {
  std::ranges::copy(dimensions, dimension.begin());
  span = dimension;
  offset = {};
  stride[type.rank - 1] = 1;
  for (std::uint32_t axis = type.rank - 1; axis-- > 0;) {
    stride[axis] = packed_stride(context, axis, least_stride(axis, stride[axis + 1]));
  }
}

void TensorLayout::set_stride(Context& context, Operands strides) {
  std::ranges::copy(strides, stride.begin());
  for (std::uint32_t axis = 0; axis + 1 < type.rank; ++axis) {
    if (const std::uint64_t least = least_stride(axis, stride[axis + 1]); stride[axis] < least) {
      context.report(Rule::layout_stride,
                     fmt::format("the stride of axis {} is {}, but the next axis takes up {}", axis,
                                 stride[axis], least));
    }
  }
}

void TensorLayout::slice(Context& context, Operands offsets_and_spans) {
  for (std::uint32_t axis = 0; axis < type.rank; ++axis) {
    const std::int64_t sum =
        std::int64_t{offset[axis]} + static_cast<std::int32_t>(offsets_and_spans[2 * axis]);
    if (!std::in_range<std::int32_t>(sum)) {
      context.report(Rule::tensor_wrap,
                     fmt::format("the offsets of axis {} add up to {}, beyond 32 bits", axis, sum));
    }
    offset[axis] = static_cast<std::int32_t>(sum);
    span[axis] = offsets_and_spans[2 * axis + 1];
  }
}

void TensorView::set_dimension(Context& context, Operands dimensions) {
  std::ranges::copy(dimensions, dimension.begin());
  stride[type.rank() - 1] = 1;
  for (std::uint32_t axis = type.rank() - 1; axis-- > 0;) {
    stride[axis] =
        packed_stride(context, axis, std::uint64_t{stride[axis + 1]} * dimension[axis + 1]);
  }
}

void TensorView::set_stride(Operands strides) { std::ranges::copy(strides, stride.begin()); }

}  // namespace coopref
