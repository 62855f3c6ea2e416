#pragma once

#include <cstdint>
#include <span>

#include "coopref/error.h"

namespace coopref::spirv {

/// Where blocks may have the scalar layout.
struct ScalarLayout {
  bool buffers = true, shared = true;
};

/// The first complaint is of an explicit layout where none is allowed, which drivers ignore.
class NeedlessLayout : public InvalidInput {
 public:
  using InvalidInput::InvalidInput;
};

/// Checks a module against Vulkan 1.3, by SPIRV-Tools.
/// Throws InvalidInput with the first complaint, on one line.
void validate_spirv(std::span<const std::uint32_t> words, ScalarLayout scalar = {});

/// Checks only that each instruction is known, and has the operands that the grammar gives it.
void check_grammar(std::span<const std::uint32_t> words);

}  // namespace coopref::spirv
