#pragma once

#include <cstdlib>
#include <string>

#include <gtest/gtest.h>

#include "emulator/numeric/format.h"
#include "emulator/numeric/mul_add.h"

namespace coopref {

#if defined(COOPREF_SANITIZE)
inline constexpr bool sanitized = true;  // and so dozens of times slower
#else
inline constexpr bool sanitized = false;
#endif

inline constexpr MulAddTypes halves{Type::f16, Type::f16, Type::f32};

/// How many seeds a random test takes. Set COOPREF_ROUNDS for a longer search.
inline int rounds(int usual) {
  const char* text = std::getenv("COOPREF_ROUNDS");
  return text ? std::stoi(text) : sanitized ? 1 : usual;
}

inline Bits element(Type type, const Bytes& array, std::size_t index) {
  return read_bits(&array[index * size_of(type)], size_of(type));
}

inline Bytes array_of(Type type, const std::vector<double>& values) {
  Bytes bytes(values.size() * size_of(type));
  for (std::size_t i = 0; i < values.size(); ++i) {
    write_bits(&bytes[i * size_of(type)], size_of(type), from_double(type, values[i]));
  }
  return bytes;
}

inline testing::AssertionResult same_bits(Type type, const Bytes& got, const Bytes& expected) {
  if (got == expected) return testing::AssertionSuccess();
  if (got.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  const std::size_t index =
      (std::ranges::mismatch(got, expected).in1 - got.begin()) / size_of(type);
  return testing::AssertionFailure()
         << "element " << index << " is " << describe(type, element(type, got, index)) << ", not "
         << describe(type, element(type, expected, index));
}

}  // namespace coopref
