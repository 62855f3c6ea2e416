// coopref's own drivers pose as GPUs, and must never count as one.
#pragma once

#include <string_view>

namespace coopref {

/// The name of a device of theirs ends with this.
inline constexpr std::string_view posing_mark = " (coopref)";

constexpr bool is_posing(std::string_view device_name) {
  return device_name.ends_with(posing_mark);
}

}  // namespace coopref
