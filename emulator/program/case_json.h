#pragma once

#include "emulator/program/case.h"
#include "emulator/support/json.h"

namespace coopref {

Json to_json(const Case& test);

/// Reads and validates the keys of `json` that make a case, and leaves the others.
Case read_case(JsonReader& json);

/// The contents of a program's buffers, as hexadecimal strings by name. Empty ones are left out.
Json buffers_to_json(const Buffers& buffers);
Buffers read_buffers(const JsonReader& json, const Program& program);

Json to_json(const Toolchain& tools);
Toolchain read_toolchain(JsonReader json);

}  // namespace coopref
