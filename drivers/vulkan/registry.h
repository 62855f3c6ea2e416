// What the driver knows from the Vulkan registry, through generate_tables.py.
#pragma once

#include <string_view>

#include "drivers/vulkan/api.h"
#include "emulator/support/json.h"

namespace coopref::icd {

struct Extension {
  std::string_view name;
  std::uint32_t version;
  bool of_instance;
};

/// A feature or a property. Several structures may have it under the same name.
struct Member {
  /// Throws InvalidInput for a value that the member cannot hold.
  using Write = void (*)(void* to, const JsonReader& value);

  VkStructureType structure;
  std::string_view extension;  // that brings the structure; empty if Vulkan 1.3 has it
  std::string_view name;
  std::size_t offset, size;
  Write write;
};

/// Those that the driver implements.
std::span<const Extension> all_extensions();
std::span<const Member> all_features();
std::span<const Member> all_properties();

/// Warns of each structure that is newer than the driver. Vulkan asks a driver to pass over those.
void warn_of_unknown_structures(std::string_view command, const void* first);

}  // namespace coopref::icd
