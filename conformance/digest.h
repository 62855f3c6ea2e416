#pragma once

#include <cstdint>
#include <string_view>

namespace coopref {

/// FNV-1a. Unlike std::hash, it is the same everywhere and for good.
constexpr std::uint64_t digest(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<std::uint8_t>(byte)) * 0x100000001b3;
  return hash;
}

}  // namespace coopref
