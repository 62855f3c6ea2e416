// The factors by which block-scaled formats (MX, NVFP4) multiply runs of elements along K.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "emulator/numeric/format.h"

namespace coopref {

enum class ScaleType : std::uint8_t { ue8m0, ue4m3 };
constexpr auto names(ScaleType) { return name_list("ue8m0", "ue4m3"); }

struct Scaling {
  ScaleType type;
  std::uint32_t size;  // elements along K that share a scale: 16 or 32
  bool operator==(const Scaling&) const = default;
};

/// The text form is "ue8m0/32".
Scaling parse_scaling(std::string_view text);
std::string format_as(Scaling scaling);

struct Scale {
  double value;
  double power;  // 2^e(value), or 0 for a zero and -0 for a NaN
};

/// What each byte means.
const std::array<Scale, 256>& scale_table(ScaleType type);

}  // namespace coopref
