#pragma once

#include "emulator/spirv/module.h"

namespace coopref {

/// The module with its accesses to buffers, and perhaps to shared arrays, made coherent within the
/// workgroup, so that its barriers order them. CoopMat has coherent forms only for strided accesses
/// through a pointer, and Slang 2026.14 leaves even those to `groupshared` arrays private.
std::vector<std::uint32_t> with_coherent_accesses(const spirv::Module& module, bool shared_too);

}  // namespace coopref
