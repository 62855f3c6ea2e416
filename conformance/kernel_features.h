// The shapes of real kernels, told from a loop's statements. So a shrunk case, or one that was
// written by hand, has the feature exactly as long as it has the shape.
#pragma once

#include "conformance/features.h"

namespace coopref {

inline constexpr auto kernel_shapes =
    name_list("register-tile", "prefetch", "double-buffer", "online-softmax", "quantised");

/// Such as "kernel:prefetch".
Features kernel_features(const Program& program, const op::Loop& loop);

}  // namespace coopref
