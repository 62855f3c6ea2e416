// SPIR-V assembly to words, by SPIRV-Tools.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace coopref::spirv {

/// The version is that of a comment "; Version: 1.3", as disassemblers write it, or else 1.6.
/// Throws InvalidInput with the first complaint, which `file_name` starts.
std::vector<std::uint32_t> assemble(const std::string& text, const std::string& file_name);

}  // namespace coopref::spirv
