#pragma once

#include <cstdint>

namespace coopref {

/// A number format. Values of every format are handled as raw bits. In an array, a value
/// narrower than a byte has a byte to itself.
enum class Type : std::uint8_t {
  f64,
  f32,
  tf32,
  f16,
  bf16,
  e4m3,
  e5m2,
  e4m3fnuz,
  e5m2fnuz,
  e3m2,
  e2m3,
  e2m1,
  s32,
  u32,
  s16,
  u16,
  s8,
  u8,
  s4,
  u4,
};

}  // namespace coopref
