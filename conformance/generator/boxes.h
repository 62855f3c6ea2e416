// Tensor layouts that can be tensor maps, which few of those in tensors.h can.
#pragma once

#include "conformance/generator/tensors.h"

namespace coopref::generator {

/// As emit_tensor, with a slice that is a box of TMA. It emits nothing if the matrix cannot be one.
std::optional<TensorPlan> emit_box(Draft& draft, const TensorNeeds& needs);

}  // namespace coopref::generator
