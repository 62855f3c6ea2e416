// From an element of a matrix to its place in a tensor (SPV_NV_cooperative_matrix2).
// docs/explanation/tensors.md walks through the steps.
#pragma once

#include "emulator/matrix/strided.h"
#include "emulator/matrix/tensor_layout.h"

namespace coopref {

enum class Direction : bool { load, store };

struct TensorPlace {
  enum class Kind : std::uint8_t {
    in_memory,
    outside,  // a load gives the clamp value, and a store is dropped
    clipped,  // a load leaves the element as it was, and a store is dropped
  };

  Kind kind = Kind::in_memory;
  std::uint32_t index = 0;  // of the block, from the tensor's base
  Axes block{}, in_block{};
  /// Elements of the row from this one on whose indices are consecutive, or which all lie outside.
  std::uint32_t run = 1;
};

/// A matrix that lies in a tensor as a strided one does in an array. Both numbers count elements.
struct TensorTile {
  std::uint32_t index, stride;
  MemoryLayout layout;
};

class TensorAddressing {
 public:
  /// Checks all that does not depend on the element. `view` may be null.
  TensorAddressing(Context& context, const MatrixType& type, const TensorLayout& layout,
                   const TensorView* view, Direction direction);

  TensorPlace locate(std::uint32_t row, std::uint32_t column) const;

  /// What `locate` gives for all elements at once, in the usual case: a tile inside a 2-D tensor,
  /// perhaps transposed, that nothing clips.
  std::optional<TensorTile> as_tile() const;

 private:
  void adopt(const TensorView& view);
  std::uint32_t through_view(std::uint32_t position) const;
  std::optional<std::uint32_t> clamp(std::uint32_t axis, std::int32_t x) const;
  std::uint32_t wrapped(std::uint64_t value, std::string_view what) const;

  Context& context_;
  const TensorLayout& layout_;
  Direction direction_;
  std::uint32_t rows_, columns_;
  TensorView::Clip clip_;
  // The view's axes, fastest first; none where it leaves positions as they are.
  std::uint32_t view_rank_ = 0;
  Axes view_extents_{}, view_strides_{};
};

}  // namespace coopref
