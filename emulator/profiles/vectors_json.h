// The key "vectors" of a profile, and of what a device lists.
#pragma once

#include <map>

#include "emulator/profiles/capabilities.h"
#include "emulator/support/json.h"

namespace coopref {

VectorCapabilities read_vectors(JsonReader json,
                                const std::map<std::string, Summation>& summations);
/// Without what only profiles know.
Json to_json(const VectorCapabilities& vectors);
/// A profile must say how each of its forms sums.
void check_summations(const JsonReader& json, const VectorCapabilities& vectors);

}  // namespace coopref
