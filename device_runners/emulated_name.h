// coopref's own drivers take the names of GPUs, and must never count as one.
#pragma once

#include <string_view>

namespace coopref {

/// The name of a device of theirs ends with this.
inline constexpr std::string_view emulated_suffix = " (coopref)";

constexpr bool has_emulated_name(std::string_view device_name) {
  return device_name.ends_with(emulated_suffix);
}

}  // namespace coopref
