// The execution modes by which a generated shader pins rounding, subnormals, zeros and NaNs.
#pragma once

#include "device_runners/runner.h"

namespace coopref::vulkan {

/// That of a device which offers these modes.
Dialect dialect_with(const FloatControls& offered);

/// The lines of GLSL that ask for each mode, in each width that the device has it for.
std::vector<std::string> float_control_lines(const Dialect& dialect);
/// The same as SPIR-V's instructions, for Slang's `spirv_asm`.
std::vector<std::string> float_control_instructions(const Dialect& dialect);

/// The module that is sent for a generated shader. glslang 16.6 keeps only the last width of each
/// mode, and GLSL has no other way to ask for one, so this puts back those that it has dropped.
std::vector<std::uint32_t> compile_with_float_controls(const std::string& glsl,
                                                       bool line_info = false);

/// The same module, as the contents of a .spv file.
inline std::string spv_file_of(const std::string& glsl) {
  const std::vector<std::uint32_t> words = compile_with_float_controls(glsl);
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof words[0]};
}

}  // namespace coopref::vulkan
