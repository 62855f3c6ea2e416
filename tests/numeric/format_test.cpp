#include "emulator/numeric/format.h"

#include <cmath>
#include <random>

#include "tests/numeric/reference.h"
#include "tests/numeric/support.h"

namespace coopref {
namespace {

std::vector<Type> short_floats() {
  std::vector<Type> types;
  for (const Type type : all_of<Type>()) {
    if (is_float(type) && format_of(type).width <= 16) types.push_back(type);
  }
  return types;
}

/// Every code; under sanitizers, a sample of those of 16 bits.
Bits step(Type type) { return sanitized && size_of(type) > 1 ? 251 : 1; }

testing::AssertionResult converts(Type from, Bits bits, Type to) {
  for (const Rounding rounding : all_of<Rounding>()) {
    const Bits got = from_double(to, to_double(from, bits), rounding);
    if (const Bits expected = reference::convert(from, bits, to, rounding); got != expected) {
      return testing::AssertionFailure()
             << fmt::format("{} {} to {}, {}: {}, not {}", from, describe(from, bits), to, rounding,
                            describe(to, got), describe(to, expected));
    }
  }
  return testing::AssertionSuccess();
}

TEST(Format, LargestValuesAreThoseOfTheStandards) {
  using enum Type;
  const std::pair<Type, double> largest[] = {
      {f16, 65504}, {e5m2, 57344}, {e4m3, 448}, {e5m2fnuz, 57344}, {e4m3fnuz, 240},
      {e3m2, 28},   {e2m3, 7.5},   {e2m1, 6},   {s4, 7},           {u32, 4294967295}};
  for (const auto& [type, value] : largest) EXPECT_EQ(highest_value(type), value) << name_of(type);
  EXPECT_EQ(lowest_value(s4), -8);
}

TEST(Format, EveryShortFloatConvertsToEveryFloat) {
  for (const Type from : short_floats()) {
    for (const Type to : all_of<Type>()) {
      for (Bits bits = 0; is_float(to) && bits <= format_of(from).mask(); bits += step(from)) {
        ASSERT_TRUE(converts(from, bits, to));
      }
    }
  }
}

TEST(Format, EveryTieOfAShortFloatAndItsNeighboursRound) {
  for (const Type type : short_floats()) {
    for (Bits code = 0; code <= format_of(type).largest_code(); code += step(type)) {
      const double value = to_double(type, code);
      const int exponent = std::max(std::ilogb(value), format_of(type).min_exponent());
      const double tie = value + std::ldexp(0.5, exponent - format_of(type).fraction_bits);
      for (const Bits near : {-1, 0, 1}) {
        ASSERT_TRUE(converts(Type::f64, std::bit_cast<Bits>(code % 3 ? tie : -tie) + near, type));
      }
    }
  }
}

TEST(Format, LongFloatsConvert) {
  std::mt19937_64 random(rounds(1));
  for (int i = 0; i < 2000 * rounds(20); ++i) {
    const Bits word = random() >> 32;
    const Bits tie = std::bit_cast<Bits>(to_double(Type::f32, word)) | Bits{1} << 28;
    ASSERT_TRUE(converts(Type::f32, word, Type::tf32));
    ASSERT_TRUE(converts(Type::tf32, word, Type::f64));
    ASSERT_TRUE(converts(Type::f64, tie + random() % 3 - 1, Type::f32));
    ASSERT_TRUE(converts(Type::f64, random(), Type::f32));
  }
}

}  // namespace
}  // namespace coopref
