// The instructions of GLSL.std.450, which the build lists from its grammar. The first has number 1.
#pragma once

#include "emulator/support/names.h"

namespace coopref::spirv {

inline constexpr std::string_view glsl_set = "GLSL.std.450";

enum class Glsl : std::uint32_t {
  Bad,
#define X(name) name,
#include "glsl_instructions.inc"
#undef X
};
constexpr auto names(Glsl) {
  return name_list("Bad"
#define X(name) , #name
#include "glsl_instructions.inc"
#undef X
  );
}

}  // namespace coopref::spirv
