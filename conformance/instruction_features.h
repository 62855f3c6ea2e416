// The features that tell which of CUDA's instructions a statement runs.
#pragma once

#include "conformance/features.h"
#include "device_runners/cuda/selection.h"

namespace coopref {

/// None for a statement that no subgroup comes to, and none for a word that does not apply.
Features instruction_features(const Selection& selection, const Statement& statement);

/// All those that a device with this list can have.
Features possible_instruction_features(const Capabilities& listed);

}  // namespace coopref
