#pragma once

#include <cstdint>
#include <string_view>

#include <fmt/format.h>

#include "coopref/error.h"

namespace coopref {

/// Throws Unsupported if a kernel needs more of something than the device allows.
inline void require_within(std::uint64_t needed, std::string_view what, std::uint64_t limit) {
  if (needed > limit)
    throw Unsupported(fmt::format("{} {} exceed the device's limit of {}", needed, what, limit));
}

}  // namespace coopref
