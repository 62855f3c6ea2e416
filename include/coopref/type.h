#pragma once

#include <cstdint>

namespace coopref {

/// A number format. Values of every format are handled as raw bits.
enum class Type : std::uint8_t {
  f64,
  f32,
  tf32,
  f16,
  bf16,
  e4m3,
  e5m2,
  s32,
  u32,
  s16,
  u16,
  s8,
  u8,
};

}  // namespace coopref
