#pragma once

#include "emulator/profiles/profile.h"
#include "emulator/support/json.h"

namespace coopref {

Profile read_profile(JsonReader json);

/// From a file's text, which may extend a built-in profile.
Profile parse_profile(std::string_view text, const std::string& name);

/// Reads the keys of `json` that a device lists too, and leaves the others.
Capabilities read_capabilities(JsonReader& json);
Json to_json(const Capabilities& capabilities);

/// The types of A, B and the accumulator, as in "f16,f16,f32".
MulAddTypes parse_types(std::string_view text);

/// A matrix type from its text form, such as "f16 16x8 A subgroup".
MatrixType parse_matrix_type(std::string_view text);

}  // namespace coopref
