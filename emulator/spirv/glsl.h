// GLSL to SPIR-V, with glslang in this process.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace coopref::spirv {

struct GlslOptions {
  std::string file_name = "shader.comp";  // for messages; `#include "..."` starts in its folder
  std::vector<std::string> defines;       // NAME or NAME=VALUE
  std::vector<std::string> include_folders;
  bool line_info = false;
};

/// Compiles a compute shader for Vulkan 1.3 and SPIR-V 1.6, unoptimised. Thread-safe.
/// Throws InvalidInput with glslang's first error.
std::vector<std::uint32_t> compile_glsl(const std::string& source, const GlslOptions& options = {});

}  // namespace coopref::spirv
