#pragma once

#include <cstdint>
#include <span>

namespace coopref::spirv {

/// Checks a module against Vulkan 1.3 with scalar block layout, by SPIRV-Tools.
/// Throws InvalidInput with the first complaint, on one line.
void validate_spirv(std::span<const std::uint32_t> words);

}  // namespace coopref::spirv
