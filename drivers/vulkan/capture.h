// Restates a dispatch as the arguments of `coopref exec`.
#pragma once

#include "drivers/vulkan/dispatch_memory.h"

namespace coopref::icd {

/// Before the dispatch runs.
void capture_dispatch(drivers::Capture& capture, const Pipeline& pipeline,
                      const DispatchMemory& memory, const simt::Request& request);

}  // namespace coopref::icd
