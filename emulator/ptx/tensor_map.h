// The 128 bytes that describe a tensor to the tensor memory accelerator (TMA).
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace coopref::ptx {

/// NVIDIA leaves the bytes opaque, so this is their layout: copy it to them and from them. A map of
/// zeros is the start from which kernels build their own. The enumerators have the numbers of
/// cuTensorMapEncodeTiled.
struct TensorMap {
  static constexpr std::uint32_t max_rank = 5;

  // clang-format off
  enum class Element : std::uint8_t {
    u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16, f32_ftz, tf32, tf32_ftz,
  };
  // clang-format on
  enum class Interleave : std::uint8_t { none, bytes16, bytes32 };
  enum class Swizzle : std::uint8_t { none, bytes32, bytes64, bytes128 };
  enum class Fill : std::uint8_t { zero, nan };

  std::uint64_t address = 0;
  std::uint64_t unused = 0;  // CUTLASS clears a bit of this word
  // The innermost dimension comes first.
  std::array<std::uint64_t, max_rank> extents{};      // in elements
  std::array<std::uint64_t, max_rank - 1> strides{};  // in bytes, from the second dimension on
  std::array<std::uint32_t, max_rank> box{};
  std::array<std::uint8_t, max_rank> element_strides{};
  std::uint8_t rank = 0;
  Element element = Element::u8;
  Interleave interleave = Interleave::none;
  Swizzle swizzle = Swizzle::none;
  Fill fill = Fill::zero;
  std::array<std::uint8_t, 10> padding{};

  std::uint32_t element_size() const;
  /// In bytes; 0 for none.
  std::uint32_t swizzle_width() const;
  /// Why cuTensorMapEncodeTiled would refuse it, if it would.
  std::optional<std::string> problem() const;
};
static_assert(sizeof(TensorMap) == 128);

}  // namespace coopref::ptx
