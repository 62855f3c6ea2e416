// Describes a launch in the words of `coopref exec`.
#pragma once

#include "drivers/cuda/function.h"

namespace coopref::cuda {

/// It keeps the module's variables, and the allocations that pointers lead to.
void capture_launch(drivers::Capture& capture, const Function& function,
                    const ptx::KernelLaunch& launch, Heap& heap);

}  // namespace coopref::cuda
