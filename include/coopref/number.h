// C++ types for the formats that the language lacks.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "coopref/type.h"

namespace coopref::core {

/// Floats round to nearest even. Integers are cut toward zero, and saturate.
std::uint64_t encode(Type type, double value);
double decode(Type type, std::uint64_t bits);

constexpr bool is_integer(Type type) { return type >= Type::s32; }

}  // namespace coopref::core

namespace coopref::inline v1 {

/// A value as it lies in memory. It converts from any built-in number, and computes as a float or
/// an int.
template <Type Of>
class Number {
 public:
  /// What it computes as, and the integer that holds its bits.
  using Wide = std::conditional_t<core::is_integer(Of), int, float>;
  using Word = std::conditional_t<
      Of == Type::tf32, std::uint32_t,
      std::conditional_t<Of == Type::f16 || Of == Type::bf16, std::uint16_t, std::uint8_t>>;

  /// +0.
  Number() = default;
  /// Rounds to nearest even. An integer type cuts toward zero, and saturates.
  template <class Source>
    requires std::is_arithmetic_v<Source>
  Number(Source value) : bits_(static_cast<Word>(core::encode(stored, value))) {}

  /// The exact value.
  operator Wide() const { return static_cast<Wide>(core::decode(stored, bits_)); }

  /// The bits, out and in, with no conversion.
  constexpr Word bits() const { return bits_; }
  static constexpr Number from_bits(Word bits) {
    Number number;
    number.bits_ = bits;
    return number;
  }

 private:
  // As on a GPU, a tf32 keeps the whole float, and the matrix unit ignores its low 13 bits.
  static constexpr Type stored = Of == Type::tf32 ? Type::f32 : Of;

  Word bits_ = 0;
};

/// A type for each format, by its name.
using tf32 = Number<Type::tf32>;
using f16 = Number<Type::f16>;
using bf16 = Number<Type::bf16>;
using e4m3 = Number<Type::e4m3>;
using e5m2 = Number<Type::e5m2>;
using e4m3fnuz = Number<Type::e4m3fnuz>;
using e5m2fnuz = Number<Type::e5m2fnuz>;
using e3m2 = Number<Type::e3m2>;
using e2m3 = Number<Type::e2m3>;
using e2m1 = Number<Type::e2m1>;
using s4 = Number<Type::s4>;
using u4 = Number<Type::u4>;

/// The format of a C++ type. Specialize it for a type of your own that holds just those bits:
///     template <> inline constexpr auto coopref::type_for<__half> = coopref::Type::f16;
template <class T>
inline constexpr auto type_for = nullptr;

// clang-format off
template <Type Of> inline constexpr auto type_for<Number<Of>> = Of;
template <> inline constexpr auto type_for<double> = Type::f64;
template <> inline constexpr auto type_for<float> = Type::f32;
template <> inline constexpr auto type_for<std::int32_t> = Type::s32;
template <> inline constexpr auto type_for<std::uint32_t> = Type::u32;
template <> inline constexpr auto type_for<std::int16_t> = Type::s16;
template <> inline constexpr auto type_for<std::uint16_t> = Type::u16;
template <> inline constexpr auto type_for<std::int8_t> = Type::s8;
template <> inline constexpr auto type_for<std::uint8_t> = Type::u8;
// clang-format on

/// What a matrix can be made of.
template <class T>
concept Component = std::convertible_to<decltype(type_for<T>), Type>;

}  // namespace coopref::inline v1
