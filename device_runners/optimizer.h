// spirv-opt, as the library that coopref is linked with.
#pragma once

#include <span>
#include <string>

#include "emulator/program/toolchain.h"

namespace coopref {

std::vector<std::string> flags_of(std::span<const Pass> passes);

/// Throws Error if a pass fails, or leaves a module that is not valid.
std::vector<std::uint32_t> optimized(std::span<const std::uint32_t> module,
                                     std::span<const Pass> passes);

}  // namespace coopref
