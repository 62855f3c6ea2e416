// The matrix instructions of PTX: which a GPU has, and their text.
#pragma once

#include "emulator/matrix/strided.h"

namespace coopref {

/// What the CUDA back end can run on a GPU of this compute capability, natively or lowered.
Capabilities cuda_capabilities(std::uint32_t architecture);

/// A struct that wraps the form's instruction, as the prelude's multiply-adds expect it.
/// Only wmma has layouts in its instruction.
std::string instruction_struct(std::string_view name, const Form& form, MemoryLayout a,
                               MemoryLayout b);

}  // namespace coopref
