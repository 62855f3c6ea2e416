// Programs in the shape of real kernels. They keep many matrices alive across a loop, which is
// where a compiler spills, reorders and reuses registers.
#pragma once

#include "conformance/generator/transfers.h"

namespace coopref::generator {

/// Emits a tiled product or an online softmax, and its stores. Returns false, having emitted
/// nothing, if the device has no form for the one that was drawn.
bool emit_kernel(Draft& draft, Transfers& transfers);

}  // namespace coopref::generator
