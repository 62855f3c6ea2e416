// The text of PTX's matrix instructions.
#pragma once

#include "emulator/matrix/strided.h"

namespace coopref {

/// A struct that wraps the form's instruction, as the prelude's multiply-adds expect it.
/// Only wmma has layouts in its instruction.
std::string instruction_struct(std::string_view name, const Form& form, MemoryLayout a,
                               MemoryLayout b);

}  // namespace coopref
