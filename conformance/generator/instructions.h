// What a case for a CUDA device asks of its hardware and of ptxas.
#pragma once

#include "conformance/choices.h"
#include "device_runners/runner.h"

namespace coopref::generator {

/// The list to draw a case from. Few of a Hopper's forms are wgmma's, and all of those are narrow,
/// so some cases get only wgmma, in shapes that are as large as real kernels have them.
std::optional<Capabilities> focus_on_wgmma(Choices& choices, const Capabilities& listed);

/// Gives the loads, stores and multiply-adds of a finished case their `via`.
void choose_instructions(Choices& choices, Case& test, const Capabilities& listed);

/// The parts of CUDA's toolkit that a device can give a case.
struct CudaTools {
  bool ptxas = false, mma_header = false;
};
CudaTools cuda_tools_of(const DeviceInfo& device);

/// Takes out of a case what it asks of other tools than these, which coverage must not count.
void keep_to(const CudaTools& tools, Case& test);

}  // namespace coopref::generator
