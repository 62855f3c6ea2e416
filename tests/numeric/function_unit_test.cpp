// The approximate functions against what an H100 gave.
#include "emulator/numeric/function_unit.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "emulator/profiles/profile.h"
#include "emulator/support/npy.h"

namespace coopref {
namespace {

std::vector<Bits> recorded_row(const NpyArray& array, std::size_t row) {
  std::vector<Bits> values(array.shape.at(1));
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = read_bits(&array.bytes.at((row * values.size() + i) * array.element_size),
                          array.element_size);
  }
  return values;
}

void expect_recorded(Approximation function, Type type, const std::vector<Bits>& inputs,
                     const std::vector<Bits>& recorded) {
  std::vector<Bits> results = inputs;
  load_profile("sm90").function_unit->apply(function, type, results);
  const auto wrong = std::ranges::mismatch(results, recorded).in1 - results.begin();
  ASSERT_EQ(wrong, results.size())
      << fmt::format("{} of {} gives {}, not {}", function, describe(type, inputs[wrong]),
                     describe(type, results[wrong]), describe(type, recorded[wrong]));
}

TEST(FunctionUnit, GivesTheSamplesOnEveryTarget) {
  const NpyArray samples = read_npy(COOPREF_FUNCTIONS_DIR "/samples.npy");
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    for (std::size_t row = 1; const Approximation function : all_of<Approximation>())
      expect_recorded(function, Type::f32, recorded_row(samples, 0), recorded_row(samples, row++));
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(FunctionUnit, GivesEveryNarrowValue) {
  const NpyArray narrow = read_npy(COOPREF_FUNCTIONS_DIR "/narrow.npy");
  std::vector<Bits> inputs(1 << 16);
  for (Bits next = 0; Bits& input : inputs) input = next++;
  for (std::size_t row = 0; const Type type : {Type::f16, Type::bf16}) {
    for (const Approximation function : {Approximation::ex2, Approximation::tanh})
      expect_recorded(function, type, inputs, recorded_row(narrow, row++));
  }
}

TEST(FunctionUnit, IsOfferedForAnyNumberOfElements) {
  const NpyArray samples = read_npy(COOPREF_FUNCTIONS_DIR "/samples.npy");
  const auto floats = [&](std::size_t row, std::size_t count) {
    std::vector<float> values;
    for (const Bits bits : recorded_row(samples, row))
      values.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
    values.resize(count);
    return values;
  };
  for (const std::size_t count : {0, 1, 7, 2051}) {
    const auto got = approximate("sm90", Approximation::rcp, floats(0, count));
    const auto recorded = floats(1, count);
    EXPECT_TRUE(
        std::ranges::equal(std::as_bytes(std::span(got)), std::as_bytes(std::span(recorded))));
  }
  EXPECT_THROW(approximate("rdna3", Approximation::rcp, floats(0, 1)), Unsupported);
  EXPECT_THROW(approximate("sm90", Approximation::sin, std::vector<Number<Type::bf16>>(1)),
               Unsupported);
}

}  // namespace
}  // namespace coopref
