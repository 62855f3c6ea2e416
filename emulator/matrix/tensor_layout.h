// The state of tensor layouts and views, and their mutators (SPV_NV_tensor_addressing).
#pragma once

#include <array>
#include <span>

#include "emulator/matrix/context.h"

namespace coopref {

inline constexpr std::uint32_t max_rank = 5;

/// One value for each axis, the outermost first.
using Axes = std::array<std::uint32_t, max_rank>;
using Operands = std::span<const std::uint32_t>;

constexpr auto names(ClampMode) {
  return name_list("undefined", "constant", "clamp-to-edge", "repeat", "repeat-mirrored");
}

struct TensorLayoutType {
  std::uint32_t rank = 2;
  ClampMode clamp_mode = ClampMode::undefined;

  bool operator==(const TensorLayoutType&) const = default;
};

struct TensorViewType {
  bool has_dimensions = false;
  std::vector<std::uint32_t> permutation;  // the axis at each position; the last runs fastest

  std::uint32_t rank() const { return static_cast<std::uint32_t>(permutation.size()); }
  bool operator==(const TensorViewType&) const = default;
};

std::optional<Breach> check_type(const TensorLayoutType& type);
std::optional<Breach> check_type(const TensorViewType& type);

/// Where a tensor lies in memory, and which slice of it a matrix covers.
struct TensorLayout {
  TensorLayoutType type;
  Axes dimension{}, span{};
  Axes stride{};  // in blocks
  Axes block_size{1, 1, 1, 1, 1};
  std::array<std::int32_t, max_rank> offset{};
  std::uint32_t clamp_value = 0;

  /// Leaves the strides as they are.
  void set_block_size(Operands sizes);
  /// Also packs the strides and undoes any slice.
  void set_dimension(Context& context, Operands dimensions);
  void set_stride(Context& context, Operands strides);
  /// Takes offset and span for each axis in turn. Offsets add up; spans are replaced.
  void slice(Context& context, Operands offsets_and_spans);

  /// The least stride of `axis` that clears the next axis, if that one has `inner_stride`.
  std::uint64_t least_stride(std::uint32_t axis, std::uint32_t inner_stride) const;

  bool operator==(const TensorLayout&) const = default;
};

/// How a matrix is laid over a layout's slice.
struct TensorView {
  struct Clip {
    std::uint32_t row_offset = 0, row_span = ~0U, column_offset = 0, column_span = ~0U;
    bool operator==(const Clip&) const = default;
  };

  TensorViewType type;
  Axes dimension{};
  Axes stride{};  // in positions of the flattened slice
  Clip clip;      // in the matrix's coordinates

  /// Also packs the strides.
  void set_dimension(Context& context, Operands dimensions);
  void set_stride(Operands strides);

  bool operator==(const TensorView&) const = default;
};

}  // namespace coopref
