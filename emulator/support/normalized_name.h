#pragma once

#include <cctype>
#include <string>
#include <string_view>

namespace coopref {

/// A name in small letters and without separators, so that "SM_90" and "sm90" compare equal.
inline std::string normalized_name(std::string_view name) {
  std::string plain;
  for (const unsigned char c : name) {
    if (c != '_' && c != '-' && c != ' ') plain += static_cast<char>(std::tolower(c));
  }
  return plain;
}

}  // namespace coopref
