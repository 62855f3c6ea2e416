#include "conformance/rule_fit.h"

#include <gmock/gmock.h>

#include "emulator/numeric/gemm.h"
#include "emulator/profiles/gemm_form.h"
#include "tests/numeric/support.h"

namespace coopref {
namespace {

BatchMulAdd unit(const Summation& rule, MulAddTypes types, Shape shape) {
  return [=](const MulAddInputs& tiles) {
    const auto [m, n, k] = shape;
    return Gemm({types,
                 {{probe_tiles, m, k}, tiles.a},
                 {{probe_tiles, k, n}, tiles.b},
                 ArrayView{{probe_tiles, m, n}, tiles.c}})
        .compute(rule, {.threads = 1});
  };
}

TEST(RuleFit, FindsARuleWithTheBitsOfEveryProfiles) {
  if (sanitized) GTEST_SKIP() << "it takes minutes under sanitizers";
  std::vector<std::pair<Summation, MulAddTypes>> seen;
  for (const std::string& name : builtin_profile_names()) {
    for (const Form& form : gemm_forms(load_profile(name))) {
      const std::pair rule(*form.summation, form.types);
      if (form.scaling || form.types.a != form.types.b || format_of(form.types.a).width < 8 ||
          std::ranges::count(seen, rule) > 0)
        continue;
      seen.push_back(rule);
      const Shape shape{8, 8, 3 * form.shape.k};
      const RuleFit fit =
          fit_summation(form.types, shape, unit(*form.summation, form.types, shape), 1);
      ASSERT_TRUE(fit.summation) << name << " " << format_as(form) << ": " << fit.counter_example;
      for (std::uint64_t seed = 1000; seed < 1110; ++seed) {
        const auto hardship = static_cast<Hardship>(seed % names(Hardship{}).size());
        const auto [a, b, c] = hard_inputs(form.types, shape, hardship, seed);
        Bytes ours = c, theirs = c;
        mul_add(*fit.summation, form.types, shape, a, b, c, ours);
        mul_add(*form.summation, form.types, shape, a, b, c, theirs);
        ASSERT_TRUE(same_bits(form.types.accumulator, ours, theirs))
            << fmt::format("{} {} {}", name, form, hardship);
      }
    }
  }
}

TEST(RuleFit, FindsParametersThatNoProfileHas) {
  if (sanitized) GTEST_SKIP() << "it takes minutes under sanitizers";
  const MulAddTypes types{Type::bf16, Type::bf16, Type::f32};
  const Summation rule = AlignedSum{6, 27, -137, Rounding::nearest_even};
  EXPECT_EQ(fit_summation(types, {8, 8, 12}, unit(rule, types, {8, 8, 12}), 1).summation, rule);
}

TEST(RuleFit, TellsWhetherAFlushedInputKeepsItsSign) {
  if (sanitized) GTEST_SKIP() << "it takes minutes under sanitizers";
  const MulAddTypes types{Type::bf16, Type::bf16, Type::f32};
  for (const bool to_plus_zero : {false, true}) {
    const Summation rule = RoundedSum{4, RoundedSum::Order::pairwise, true, to_plus_zero};
    EXPECT_EQ(fit_summation(types, {8, 8, 24}, unit(rule, types, {8, 8, 24}), 1).summation, rule);
  }
}

TEST(RuleFit, AUnitOfNoFamilyGetsACounterExample) {
  const MulAddTypes types{Type::f64, Type::f64, Type::f64};
  const auto off_by_one = [&](const MulAddInputs& tiles) {
    Bytes d = unit(ExactSum{1}, types, {1, 1, 2})(tiles);
    d[0] ^= 4;
    return d;
  };
  const RuleFit fit = fit_summation(types, {1, 1, 2}, off_by_one, 1);
  EXPECT_EQ(fit.summation, std::nullopt);
  EXPECT_THAT(fit.counter_example, testing::HasSubstr("misses 1 of 6 results. For a = [0x"));
}

TEST(RuleFit, FindsHowOftenIntegersSaturate) {
  const MulAddTypes types{Type::s8, Type::s8, Type::s32};
  const auto clamping_every = [](std::size_t block) {
    return [=](const MulAddInputs& tiles) {
      Bytes d = tiles.c;
      for (std::size_t i = 0; i < probe_tiles; ++i) {
        std::int64_t sum = to_integer(Type::s32, element(Type::s32, d, i));
        for (std::size_t k = 32 * i; k < 32 * (i + 1); ++k) {
          sum += to_integer(Type::s8, tiles.a[k]) * to_integer(Type::s8, tiles.b[k]);
          if ((k + 1) % block == 0) sum = std::clamp<std::int64_t>(sum, INT32_MIN, INT32_MAX);
        }
        write_bits(&d[4 * i], 4, sum);
      }
      return d;
    };
  };
  EXPECT_EQ(fit_saturation(types, {1, 1, 32}, clamping_every(32), 1), 32);
  EXPECT_EQ(fit_saturation(types, {1, 1, 32}, clamping_every(8), 1), 8);
  EXPECT_EQ(fit_saturation(types, {1, 1, 32}, unit(ExactSum{}, types, {1, 1, 32}), 1),
            std::nullopt);
}

}  // namespace
}  // namespace coopref
