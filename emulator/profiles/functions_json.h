// The keys "function_unit" and "compiler" of a profile.
#pragma once

#include "emulator/profiles/compiler.h"
#include "emulator/support/json.h"

namespace coopref {

/// The built-in unit that the string names. It lives as long as the program.
const FunctionUnit& read_function_unit(const JsonReader& json);

Compiler read_compiler(JsonReader json, bool has_function_unit);

}  // namespace coopref
