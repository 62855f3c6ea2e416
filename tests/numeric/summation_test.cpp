#include <cfenv>
#include <cmath>
#include <random>

#include <hwy/targets.h>

#include "emulator/numeric/gemm.h"
#include "emulator/numeric/hard_inputs.h"
#include "emulator/profiles/gemm_form.h"
#include "emulator/profiles/type_text.h"
#include "tests/numeric/reference.h"
#include "tests/numeric/support.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace coopref {
namespace {

struct Subject {
  std::string name;
  Summation summation;
  MulAddTypes types;
  std::optional<Scaling> scaling;
};

/// Every rule of every profile, and what only a user's profile could ask for. Under one rule, a
/// form is left out when both its operand types have been seen.
std::vector<Subject> subjects() {
  std::vector<Subject> all;
  for (const std::string& name : builtin_profile_names()) {
    const Profile profile = load_profile(name);
    for (const Form& form : gemm_forms(profile)) {
      const auto seen = [&](Type type) {
        return std::ranges::any_of(all, [&](const Subject& other) {
          return other.summation == form.summation && other.scaling == form.scaling &&
                 other.types.accumulator == form.types.accumulator &&
                 (other.types.a == type || other.types.b == type);
        });
      };
      if (seen(form.types.a) && seen(form.types.b)) continue;
      all.push_back(
          {name + " " + gemm_flags(profile, form), *form.summation, form.types, form.scaling});
    }
  }
  const auto add = [&](std::string_view types, const Summation& summation,
                       std::optional<Scaling> scaling = {}) {
    all.push_back({fmt::format("invented {}", types), summation, parse_types(types), scaling});
  };
  add("f32,f32,f32", AlignedSum{3, 30, -100, Rounding::nearest_even, 20});
  add("bf16,f16,bf16", AlignedSum{6, 20});
  add("f16,f16,f32", AlignedSum{64, 25, -10});
  add("f16,f16,f32", AlignedSum{20, 24});
  add("e4m3,e5m2,bf16", WidenedSum{{4, 12}});
  add("f32,f32,f32", RoundedSum{5});
  add("f64,f16,f32", ExactSum{3});
  add("bf16,bf16,bf16", ExactSum{});
  add("f16,f16,f64", ExactSum{});
  add("e2m1,e2m1,f32", ExactSum{}, Scaling{ScaleType::ue4m3, 16});
  add("u32,s16,u8", ExactSum{});
  return all;
}

/// One product, with its result by the reference.
class Trial {
 public:
  Trial(const Subject& subject, Shape shape, MulAddInputs inputs, std::uint64_t seed = 0)
      : subject_(subject), shape_(shape), inputs_(std::move(inputs)) {
    if (!subject.scaling) return;
    blocks_ = (shape.k - 1) / subject.scaling->size + 1;
    std::mt19937_64 random(seed);
    const int one = subject.scaling->type == ScaleType::ue8m0 ? 0x7F : 0x38;
    const auto draw = [&] { return seed % 3 == 0 ? random() : one + random() % 25 - 12; };
    std::generate_n(std::back_inserter(a_scales_), shape.m * blocks_, draw);
    std::generate_n(std::back_inserter(b_scales_), shape.n * blocks_, draw);
  }

  Bytes computed() const {
    const auto [m, n, k] = shape_;
    GemmOperands operands{
        subject_.types, {{m, k}, inputs_.a}, {{k, n}, inputs_.b}, ArrayView{{m, n}, inputs_.c}};
    if (subject_.scaling) {
      operands.scales = {*subject_.scaling, {{m, blocks_}, a_scales_}, {{blocks_, n}, b_scales_}};
    }
    return Gemm(operands).compute(subject_.summation, {.threads = 1});
  }

  Bytes expected() const {
    const auto [m, n, k] = shape_;
    const auto [a, b, accumulator] = subject_.types;
    Bytes d(inputs_.c.size());
    for (std::size_t i = 0; i < m * n; ++i) {
      reference::Dot dot{.types = subject_.types,
                         .c = element(accumulator, inputs_.c, i),
                         .scaling = subject_.scaling};
      for (std::size_t at = 0; at < k; ++at) {
        dot.a.push_back(element(a, inputs_.a, i / n * k + at));
        dot.b.push_back(element(b, inputs_.b, at * n + i % n));
      }
      for (std::size_t at = 0; at < blocks_; ++at) {
        dot.a_scales.push_back(a_scales_[i / n * blocks_ + at]);
        dot.b_scales.push_back(b_scales_[at * n + i % n]);
      }
      write_bits(&d[i * size_of(accumulator)], size_of(accumulator),
                 reference::result(subject_.summation, dot));
    }
    return d;
  }

  testing::AssertionResult agrees_on_every_target() const {
    const Bytes d = expected();
    testing::AssertionResult result = testing::AssertionSuccess();
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
      // With the weaker ones too, as the kernels are not compiled for every target.
      hwy::SetSupportedTargetsForTest(~(target - 1));
      if (auto same = same_bits(subject_.types.accumulator, computed(), d); !same) {
        result = same << " for " << subject_.name << " on " << hwy::TargetName(target);
      }
    }
    hwy::SetSupportedTargetsForTest(0);
    return result;
  }

 private:
  const Subject& subject_;
  Shape shape_;
  MulAddInputs inputs_;
  std::size_t blocks_ = 0;
  Bytes a_scales_, b_scales_;
};

TEST(Summation, EveryRuleAgreesWithItsReferenceOnHardInputs) {
  std::mt19937_64 random(rounds(1));
  const auto up_to = [&](std::uint32_t most) {
    return static_cast<std::uint32_t>(1 + random() % most);
  };
  for (const Subject& subject : subjects()) {
    const std::uint32_t block = block_length(subject.summation).value_or(8);
    for (int round = 0; round < rounds(6); ++round) {
      for (const Hardship hardship : all_of<Hardship>()) {
        // Short sums keep a wrong last bit from being rounded away by later blocks.
        const Shape shape{up_to(sanitized ? 2 : 9), up_to(sanitized ? 3 : 19),
                          round % 2 ? block : up_to(2 * block + 2)};
        const std::uint64_t seed = random();
        const Trial trial(subject, shape, hard_inputs(subject.types, shape, hardship, seed), seed);
        ASSERT_TRUE(trial.agrees_on_every_target()) << name_of(hardship) << ", seed " << seed;
      }
    }
  }
}

TEST(Summation, LongSumsCrossTheKernelsChunks) {
  for (const Subject& subject : subjects()) {
    const Shape shape = sanitized ? Shape{1, 1, 259} : Shape{5, 9, 301};
    const Trial trial(subject, shape, hard_inputs(subject.types, shape, Hardship::near_one, 1), 1);
    EXPECT_TRUE(trial.agrees_on_every_target());
  }
}

// Whole tiles without a zero take the kernels' shortest paths. These end at fixed magnitudes.
TEST(Summation, WholeTilesAgreeAtEveryMagnitude) {
  std::mt19937_64 random(rounds(1));
  const auto values = [&](Type type, std::size_t count, int exponent) {
    std::vector<double> all(count);
    for (double& x : all)
      x = std::ldexp(static_cast<double>(random() % 8191) - 4095.5, exponent - 12);
    return array_of(type, all);
  };
  const Shape shape = sanitized ? Shape{1, 2, 16} : Shape{4, 16, 32};
  for (const auto& [profile, names, low, high] : {std::tuple("sm90", "bf16,bf16,f32", -50, 44),
                                                  {"sm90", "f16,f16,f16", -16, 9},
                                                  {"sm70", "f16,f16,f16", -16, 9},
                                                  {"rdna4", "bf16,bf16,f32", -42, 42}}) {
    const MulAddTypes types = parse_types(names);
    const Subject subject{names, *gemm_form(load_profile(profile), {.types = types}).summation,
                          types};
    for (int exponent = low; exponent <= high; ++exponent) {
      const MulAddInputs inputs{values(types.a, shape.m * shape.k, exponent),
                                values(types.b, shape.k * shape.n, exponent),
                                values(types.accumulator, shape.m * shape.n, 2 * exponent)};
      EXPECT_TRUE(Trial(subject, shape, inputs).agrees_on_every_target()) << "at 2^" << exponent;
    }
  }
}

// Their sum has more bits than an f64, and yet the small one takes a last place off the large one.
TEST(Summation, Rdna4RoundsATinyNegativeProductDown) {
  const Subject subject{"rdna4", *gemm_form(load_profile("rdna4"), {halves}).summation, halves};
  const MulAddInputs inputs{array_of(Type::f16, {0x1p14, -0x1p-24}),
                            array_of(Type::f16, {0x1p14, 0x1p-24}), array_of(Type::f32, {0})};
  const Trial trial(subject, {1, 1, 2}, inputs);
  EXPECT_EQ(trial.computed(), array_of(Type::f32, {0x1p28 - 0x1p4}));
  EXPECT_TRUE(trial.agrees_on_every_target());
}

TEST(Summation, SumsMayNeedMoreThan32Bits) {
  for (const Subject& subject : subjects()) {
    if (!std::holds_alternative<AlignedSum>(subject.summation)) continue;
    const auto [a, b, accumulator] = subject.types;
    const auto k = static_cast<std::uint32_t>(*block_length(subject.summation));
    for (const double x : {1.5, -1.75, 1.999}) {
      const MulAddInputs inputs{array_of(a, std::vector(k, x)),
                                array_of(b, std::vector(k, std::abs(x))),
                                array_of(accumulator, {x})};
      EXPECT_TRUE(Trial(subject, {1, 1, k}, inputs, 1).agrees_on_every_target()) << x;
    }
  }
}

TEST(Summation, KernelsReadAndWriteEveryShortFloat) {
  for (const Type type : all_of<Type>()) {
    if (!is_float(type) || size_of(type) > 2) continue;
    MulAddInputs inputs{.a = array_of(type, {1})};
    for (Bits code = 0; code <= format_of(type).mask(); code += sanitized ? 37 : 1) {
      inputs.b.resize(inputs.b.size() + size_of(type));
      write_bits(&inputs.b.end()[-static_cast<int>(size_of(type))], size_of(type), code);
    }
    const auto count = static_cast<std::uint32_t>(inputs.b.size() / size_of(type));
    for (const Type result : {Type::f32, type}) {
      inputs.c = array_of(result, std::vector(count, -0.0));
      const Subject copy{std::string(name_of(type)), ExactSum{1}, {type, type, result}};
      EXPECT_TRUE(Trial(copy, {1, count, 1}, inputs).agrees_on_every_target());
    }
  }
}

TEST(Summation, TheCallersFloatEnvironmentNeitherMattersNorChanges) {
  for (const Subject& subject : subjects()) {
    for (const Hardship hardship : {Hardship::tiny, Hardship::specials}) {
      const Shape shape = sanitized ? Shape{1, 2, 4} : Shape{4, 8, 32};
      const Trial trial(subject, shape, hard_inputs(subject.types, shape, hardship, 2), 2);
      std::fenv_t usual;
      std::fegetenv(&usual);
      std::fesetround(FE_DOWNWARD);
#if defined(__x86_64__)
      _mm_setcsr((_mm_getcsr() | 0x8040) & ~0x0080);  // flush subnormals, and trap on invalid
#endif
      const Bytes d = trial.computed();
      const int rounding = std::fegetround();
      std::fesetenv(&usual);
      EXPECT_EQ(rounding, FE_DOWNWARD);
      EXPECT_TRUE(same_bits(subject.types.accumulator, d, trial.expected())) << subject.name;
    }
  }
}

double dot(const std::string& profile, std::string_view names, const std::vector<double>& a,
           const std::vector<double>& b, double c, std::optional<std::uint32_t> k = {}) {
  const MulAddTypes types = parse_types(names);
  Bytes d = array_of(types.accumulator, {c});
  mul_add(*gemm_form(load_profile(profile), {.types = types, .instruction_k = k}).summation, types,
          {1, 1, static_cast<std::uint32_t>(a.size())}, array_of(types.a, a), array_of(types.b, b),
          d, d);
  return to_double(types.accumulator, element(types.accumulator, d, 0));
}

// The example of Xie et al. (arXiv 2511.10909), on which most units differ.
TEST(Summation, UnitsGiveThePublishedAnswersToOneSum) {
  const auto answer = [](const std::string& profile, std::string_view types,
                         std::optional<std::uint32_t> k = {}) {
    return dot(profile, types, {-0x1p13, -0.5, -0.25, -0.125}, {0x1p10, 1, 1, 1}, 0x1p23, k);
  };
  EXPECT_EQ(answer("exact", "f16,f16,f32"), -0.875);
  EXPECT_EQ(answer("sm70", "f16,f16,f32"), 0);
  EXPECT_EQ(answer("sm75", "f16,f16,f32"), -0.5);
  EXPECT_EQ(answer("sm80", "tf32,tf32,f32"), -0.5);
  EXPECT_EQ(answer("sm89", "e5m2,e5m2,f32"), 0);
  EXPECT_EQ(answer("sm90", "bf16,bf16,f32"), -0.75);
  EXPECT_EQ(answer("sm120", "e5m2,e5m2,f32"), -0.75);
  EXPECT_EQ(answer("cdna1", "f16,f16,f32"), -0.875);
  EXPECT_EQ(answer("cdna2", "bf16,bf16,f32"), 0);
  EXPECT_EQ(answer("cdna2", "bf16,bf16,f32", 4), -0.375);
  EXPECT_EQ(answer("cdna3", "f16,f16,f32"), -0.5);
  EXPECT_EQ(answer("cdna3", "e5m2fnuz,e5m2fnuz,f32"), -1);
}

TEST(Summation, HoppersF16ExponentFloorIsWhereAnH200HasIt) {
  EXPECT_EQ(dot("sm90", "f16,f16,f16", {0x1p-12, 0x1p-24}, {0x1p-13, 0x1p-22}, 0), 0x1p-24);
  EXPECT_EQ(dot("sm90", "f16,f16,f16", {0x1p-12, 0x1p-24}, {0x1p-13, 0x1p-23}, 0), 0);
}

TEST(Summation, ExactSumsSeeBitsFarBelowATie) {
  EXPECT_EQ(
      dot("exact", "bf16,bf16,f32", {0x1p-24, 0x1p-100, 0x1p100, -0x1p100}, {1, 0x1p-100, 1, 1}, 1),
      1 + 0x1p-23);
  EXPECT_EQ(dot("exact", "f64,f64,f64", {0x1p1000, -0x1p1000, 0x1p-537},
                {0x1p1000, 0x1p1000, 0x1p-537}, 0),
            0x1p-1074);
}

}  // namespace
}  // namespace coopref
