#include <cmath>

#include "emulator/explain/accuracy.h"
#include "emulator/explain/search.h"
#include "emulator/explain/trace.h"
#include "emulator/numeric/hard_inputs.h"
#include "emulator/support/npy.h"
#include "tests/numeric/support.h"

namespace coopref {
namespace {

using enum Type;

TEST(Explain, FindsTheSplitThatCublasChose) {
  const std::string set = COOPREF_TESTS_DIR "/recordings/gemm/f16_k4096/";
  const NpyArray a = read_npy(set + "A.npy"), b = read_npy(set + "B.npy");
  const NpyArray d = read_npy(set + "D_split_k_size_1408.npy");
  if (sanitized) GTEST_SKIP() << "the search takes minutes under sanitizers";
  const SearchResult result =
      search_recipes(Gemm({halves, {a.shape, a.bytes}, {b.shape, b.bytes}}), {f32, d.bytes},
                     {.profiles = {load_profile("sm80"), load_profile("sm90")}});
  ASSERT_EQ(result.matches.size(), 1);
  EXPECT_EQ(result.matches[0].order, GemmOrder{.split_k_size = 1408});
  EXPECT_EQ(result.matches[0].flags,
            std::vector<std::string>{"--profile sm90 --types f16,f16,f32"});
}

TEST(Explain, NoticesOneElementOutsideItsSamples) {
  constexpr std::size_t m = 131, n = 3, k = 9;
  const Bytes a = array_of(f16, std::vector<double>(2 * m * k, 1));
  const Bytes b = array_of(f16, std::vector<double>(k * n, 1));
  const Gemm gemm({halves, {{2, m, k}, a}, {{k, n}, b}});
  const auto search = [&](const std::vector<double>& d) {
    return search_recipes(gemm, {f32, array_of(f32, d)}, {.profiles = {load_profile("sm90")}});
  };
  std::vector<double> d(2 * m * n, k);
  const SearchResult right = search(d);
  ASSERT_FALSE(right.matches.empty());
  EXPECT_EQ(right.matches[0].order, GemmOrder{});
  EXPECT_EQ(right.strength->telling, 0);
  EXPECT_FALSE(right.rivals.empty());
  d.end()[-5] += 1;
  EXPECT_TRUE(search(d).matches.empty());
}

/// A product, and what a plain f32 loop makes of it, with or without a bug.
class Loop : public testing::Test {
 protected:
  static constexpr std::size_t m = 10, n = 12, k = 21;

  Accuracy judge(const std::function<float(std::size_t, std::size_t, std::size_t)>& product) const {
    const Bytes d = run(product);
    return judge_accuracy(gemm, {f32, d});
  }

  static Bytes run(const std::function<float(std::size_t, std::size_t, std::size_t)>& product) {
    std::vector<double> sums;
    for (std::size_t i = 0; i < m * n; ++i) {
      float sum = 0;
      for (std::size_t at = k; at-- > 0;) sum += product(i / n, i % n, at);
      sums.push_back(sum);
    }
    return array_of(f32, sums);
  }

  float a(std::size_t index) const {
    return static_cast<float>(to_double(f16, element(f16, inputs.a, index)));
  }
  float b(std::size_t index) const {
    return static_cast<float>(to_double(f16, element(f16, inputs.b, index)));
  }
  float right(std::size_t i, std::size_t j, std::size_t at) const {
    return a(i * k + at) * b(at * n + j);
  }

  MulAddInputs inputs = hard_inputs(halves, {m, n, k}, Hardship::near_one, 1);
  Gemm gemm{{halves, {{m, k}, inputs.a}, {{k, n}, inputs.b}}};
};

TEST_F(Loop, AnOrderOfNoDeviceMatchesNothingButIsWithinTheBound) {
  const Bytes d = run([&](auto i, auto j, auto at) { return right(i, j, at); });
  const SearchResult search = search_recipes(gemm, {f32, d}, {.profiles = {load_profile("sm90")}});
  EXPECT_TRUE(search.matches.empty());
  EXPECT_TRUE(search.nearest);
  const Accuracy accuracy = judge_accuracy(gemm, {f32, d});
  EXPECT_EQ(accuracy.outside, 0);
  EXPECT_GT(accuracy.worst_share, 0);
}

TEST_F(Loop, CommonMistakesAreNamed) {
  EXPECT_EQ(
      judge([&](auto i, auto j, auto at) { return a(at * m + i) * b(at * n + j); }).likely_cause,
      "A was read transposed");
  EXPECT_EQ(
      judge([&](auto i, auto j, auto at) { return a(i * k + at) * b(j * k + at); }).likely_cause,
      "B was read transposed");
  EXPECT_EQ(
      judge([&](auto i, auto j, auto at) { return at < 16 ? right(i, j, at) : 0; }).likely_cause,
      "the last tile of K was left out: only k < 16 was summed");
  EXPECT_EQ(
      judge([&](auto i, auto j, auto at) { return j < 8 ? right(i, j, at) : 0; }).likely_cause,
      "the last tile of N is wrong: only columns from 8 on");
}

TEST_F(Loop, OneWrongElementIsFoundAndNotBlamedOnAnything) {
  const Accuracy accuracy = judge(
      [&](auto i, auto j, auto at) { return right(i, j, at) + (i == 9 && j == 4 ? 0.01F : 0); });
  EXPECT_EQ(accuracy.outside, 1);
  EXPECT_EQ(accuracy.first_outside->position, (Position{0, 9, 4}));
  EXPECT_EQ(accuracy.likely_cause, std::nullopt);
}

TEST(Explain, EveryUnitStaysWithinTheBoundUnlessItOverflows) {
  const Shape shape = sanitized ? Shape{1, 1, 5} : Shape{4, 8, 37};
  for (const std::string& name :
       sanitized ? std::vector<std::string>{"rdna3"} : builtin_profile_names()) {
    for (const Form& form : gemm_forms(load_profile(name))) {
      if (form.scaling || form.sparse || form.types.a != form.types.b) continue;
      for (const Hardship hardship :
           {Hardship::near_one, Hardship::tiny, Hardship::cancelling, Hardship::one_sign}) {
        const MulAddInputs inputs = hard_inputs(form.types, shape, hardship, 3);
        const auto [m, n, k] = shape;
        const Gemm gemm(
            {form.types, {{m, k}, inputs.a}, {{k, n}, inputs.b}, ArrayView{{m, n}, inputs.c}});
        const Bytes d = gemm.compute(*form.summation);
        ASSERT_EQ(judge_accuracy(gemm, {form.types.accumulator, d}).outside, 0)
            << fmt::format("{} {} {}", name, form, hardship);
      }
    }
  }
}

TEST(Explain, FindsWhereASumOverflows) {
  const Bytes a = array_of(f16, {1, 1, 1, 200, 200, -200}), b = array_of(f16, {200, 200, 200});
  const Bytes d = array_of(f16, {600, INFINITY});
  const auto overflow = first_overflow(Gemm({{f16, f16, f16}, {{2, 3}, a}, {{3, 1}, b}}), {f16, d});
  ASSERT_TRUE(overflow);
  EXPECT_EQ(overflow->position.row, 1);
  EXPECT_EQ(overflow->k, 1);
  EXPECT_EQ(overflow->sum, 80000);
}

// The example of Xie et al.: beside 2^23, Hopper keeps quarters.
TEST(Explain, ATraceShowsWhatEachTermLoses) {
  const MulAddInputs inputs{array_of(f16, {-0x1p13, -0.5, -0.25, -0.125}),
                            array_of(f16, {0x1p10, 1, 1, 1}), array_of(f32, {0x1p23})};
  const Gemm gemm({halves, {{1, 4}, inputs.a}, {{4, 1}, inputs.b}, ArrayView{{1, 1}, inputs.c}});
  const Trace trace = trace_element(gemm, {AlignedSum{16, 25}, halves}, {}, f32);
  ASSERT_EQ(trace.steps.size(), 1);
  EXPECT_EQ(trace.steps[0].last_place, -2);
  EXPECT_EQ(trace.steps[0].terms[2].dropped, 0);
  EXPECT_EQ(trace.steps[0].terms[3].dropped, -0.125);
  EXPECT_EQ(trace.steps[0].dropped, -0.125);
  EXPECT_EQ(to_double(f32, trace.result), -0.75);

  const Trace split =
      trace_element(gemm, {AlignedSum{16, 25}, halves, {.split_k_size = 2}}, {}, f32);
  ASSERT_EQ(split.steps.size(), 2);
  EXPECT_EQ(to_double(f32, split.steps[1].result), -0.375);
  EXPECT_EQ(to_double(f32, split.result), -0.875);

  // Tiles of 3 leave the first product over, which cancels c before the small ones come.
  const Trace ragged =
      trace_element(gemm, {AlignedSum{16, 25}, halves, {.leftover_first = 3}}, {}, f32);
  ASSERT_EQ(ragged.steps.size(), 2);
  EXPECT_EQ(ragged.steps[1].first_k, 1);
  EXPECT_EQ(to_double(f32, ragged.steps[1].result), -0.875);
  EXPECT_EQ(ragged.result, ragged.steps[1].result);
}

}  // namespace
}  // namespace coopref
