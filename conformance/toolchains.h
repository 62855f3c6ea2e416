// Sending cases through Slang and spirv-opt: what is drawn for them, and what that exercises.
#pragma once

#include "conformance/features.h"

namespace coopref {

/// What a user asks of all the cases of a run.
struct ToolchainChoice {
  Language language = Language::glsl;
  bool optimize = false;  // each gets passes of spirv-opt

  bool operator==(const ToolchainChoice&) const = default;
};

/// Gives the case the language, and draws its handles and its passes.
void draw_toolchain(Case& test, const ToolchainChoice& choice, std::uint64_t seed);

/// Those of one statement, such as "language:slang", "handle:pointer" and "pass:ccp".
Features toolchain_features(const Program& program, const Statement& statement);
/// All that cases can have under this choice.
Features toolchain_features(const ToolchainChoice& choice);
/// The choice that cases with these features were made under.
ToolchainChoice choice_behind(const Features& features);

}  // namespace coopref
