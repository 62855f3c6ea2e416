#pragma once

#include "emulator/profiles/capabilities.h"

namespace coopref {

/// What the CUDA back end can run on a GPU of this compute capability, natively or lowered.
Capabilities cuda_capabilities(std::uint32_t architecture);

}  // namespace coopref
