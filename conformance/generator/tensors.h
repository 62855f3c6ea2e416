// Tensor layouts and views that are legal for one access.
#pragma once

#include "conformance/generator/draft.h"
#include "emulator/matrix/tensor_address.h"

namespace coopref::generator {

struct TensorNeeds {
  MatrixType type;
  Direction direction;
  Domain domain = {};    // of a load, for the clamp value
  bool decoded = false;  // so that blocks are worth having
};

struct TensorPlan {
  LayoutId layout;
  std::optional<ViewId> view;
  bool clipped = false;
  std::size_t blocks = 1;  // from the base, that the access can reach
  std::uint32_t innermost_block_size = 1;
};

/// Emits the statements that set up a layout, and perhaps a view. For a store, no two elements
/// share an address.
TensorPlan emit_tensor(Draft& draft, const TensorNeeds& needs);

}  // namespace coopref::generator
