// What a case for a CUDA device asks of its hardware and of ptxas.
#pragma once

#include "conformance/choices.h"
#include "emulator/program/case.h"

namespace coopref::generator {

/// The list to draw a case from. Few of a Hopper's forms are wgmma's, and all of those are narrow,
/// so some cases get only wgmma, in shapes that are as large as real kernels have them.
std::optional<Capabilities> focus_on_wgmma(Choices& choices, const Capabilities& listed);

/// Gives the loads, stores and multiply-adds of a finished case their `via`.
void choose_instructions(Choices& choices, Case& test, const Capabilities& listed);

}  // namespace coopref::generator
