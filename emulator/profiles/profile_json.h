#pragma once

#include "emulator/profiles/profile.h"
#include "emulator/support/json.h"

namespace coopref {

Profile read_profile(JsonReader json);

/// From a file's text, which may extend a built-in profile.
Profile parse_profile(std::string_view text, const std::string& name);

/// The document of a built-in profile or a file, over the one that it extends. A driver finds its
/// device's properties there.
Json load_profile_json(const std::string& name_or_path);

/// Reads the keys of `json` that a device lists too, and leaves the others.
Capabilities read_capabilities(JsonReader& json);
Json to_json(const Capabilities& capabilities);
/// The first version of the format that can state these capabilities.
int oldest_profile_format(const Capabilities& capabilities);

}  // namespace coopref
