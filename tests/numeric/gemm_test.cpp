// Whole products, and the files and profiles that describe them.
#include "emulator/numeric/gemm.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "emulator/numeric/hard_inputs.h"
#include "emulator/profiles/gemm_form.h"
#include "emulator/profiles/summation_json.h"
#include "emulator/support/files.h"
#include "emulator/support/npy.h"
#include "tests/numeric/reference.h"
#include "tests/numeric/support.h"

namespace coopref {
namespace {

using enum Type;
using testing::ElementsAre;
using testing::HasSubstr;

const AlignedSum hopper{16, 25, -133};

template <class E = InvalidInput>
std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const E& error) {
    return error.what();
  }
  return "no error";
}

Gemm gemm_of(MulAddTypes types, Shape shape, const MulAddInputs& inputs) {
  const auto [m, n, k] = shape;
  return Gemm({types, {{m, k}, inputs.a}, {{k, n}, inputs.b}, ArrayView{{m, n}, inputs.c}});
}

TEST(Gemm, ResultsAcrossTasksAreTheReferencesOnAnyNumberOfThreads) {
  const Shape shape = sanitized ? Shape{1029, 3, 2} : Shape{1029, 523, 19};
  const MulAddInputs inputs = hard_inputs(halves, shape, Hardship::specials, 1);
  const Bytes d = gemm_of(halves, shape, inputs).compute(hopper, {.threads = 1});
  EXPECT_TRUE(same_bits(f32, gemm_of(halves, shape, inputs).compute(hopper, {.threads = 2}), d));
  for (std::size_t i = 0; i < shape.m * shape.n; i += 97) {
    reference::Dot dot{.types = halves, .c = element(f32, inputs.c, i)};
    for (std::size_t k = 0; k < shape.k; ++k) {
      dot.a.push_back(element(f16, inputs.a, i / shape.n * shape.k + k));
      dot.b.push_back(element(f16, inputs.b, k * shape.n + i % shape.n));
    }
    ASSERT_EQ(element(f32, d, i), reference::result(hopper, dot)) << i;
  }
}

TEST(Gemm, PartsAreChainsAddedInF32) {
  for (const MulAddTypes types : {halves, MulAddTypes{f16, f16, f16}}) {
    const AlignedSum rule{16, 25, -21,
                          types == halves ? Rounding::toward_zero : Rounding::nearest_even};
    const MulAddInputs inputs = hard_inputs(types, {1, 1, 100}, Hardship::near_one, 2);
    const auto chain = [&](std::size_t first, std::size_t end) {
      reference::Dot dot{.types = types,
                         .c = first == 0 ? element(types.accumulator, inputs.c, 0) : 0};
      for (std::size_t k = first; k < end; ++k) {
        dot.a.push_back(element(f16, inputs.a, k));
        dot.b.push_back(element(f16, inputs.b, k));
      }
      return static_cast<float>(to_double(types.accumulator, reference::result(rule, dot)));
    };
    const float sum =
        (chain(0, 24) + chain(24, 40)) + (chain(40, 64) + chain(64, 80)) + chain(80, 100);
    for (const Type result : {f32, bf16}) {
      const GemmSettings options{.order = {.split_k_size = 40, .promote_every = 24},
                                 .result_type = result};
      EXPECT_TRUE(same_bits(result, gemm_of(types, {1, 1, 100}, inputs).compute(rule, options),
                            array_of(result, {sum})));
    }
  }
}

TEST(Gemm, ALeftoverGoesFirstAndPartsMayBeRounded) {
  const MulAddInputs inputs = hard_inputs(halves, {1, 1, 100}, Hardship::cancelling, 2);
  const auto chain = [&](Bits c, std::size_t first, std::size_t end) {
    reference::Dot dot{.types = halves, .c = c};
    for (std::size_t k = first; k < end; ++k) {
      dot.a.push_back(element(f16, inputs.a, k));
      dot.b.push_back(element(f16, inputs.b, k));
    }
    return reference::result(hopper, dot);
  };
  const auto narrow = [](double x) { return to_double(bf16, from_double(bf16, x)); };
  // Tiles of 32 leave 24 of the first part over, and 12 of the second.
  const double x = to_double(f32, chain(chain(element(f32, inputs.c, 0), 0, 24), 24, 56));
  const double y = to_double(f32, chain(chain(0, 56, 68), 68, 100));
  const auto sum = [&](SplitKReduction reduction, Type result) {
    return gemm_of(halves, {1, 1, 100}, inputs)
        .compute(
            hopper,
            {{.split_k_size = 56, .leftover_first = 32, .split_k_reduction = reduction}, result});
  };
  using enum SplitKReduction;
  EXPECT_EQ(sum(compute_type, f32), array_of(f32, {x + y}));
  EXPECT_EQ(sum(output_type, bf16), array_of(bf16, {narrow(x) + narrow(y)}));
  EXPECT_EQ(sum(in_place, bf16), array_of(bf16, {narrow(x) + y}));
}

TEST(Gemm, OperandsAreRoundedToTf32AsAsked) {
  const double tie = 1 + 0x1p-11, up = 1 + 0x1p-10;
  Bytes a = array_of(f32, {tie, -tie, up + 0x1p-11, tie + 0x1p-23, 0x1.FFFp127, 0});
  write_bits(&a[20], 4, 0x7FFFFFFF);  // a NaN, from which no carry may run
  const Bytes one = array_of(f32, {1});
  const auto rounded = [&](Tf32Rounding rounding, const std::vector<double>& expected) {
    const Bytes d = Gemm({{tf32, tf32, f32}, {{6, 1}, a}, {{1, 1}, one}})
                        .compute(AlignedSum{8, 25}, {{.tf32_rounding = rounding}});
    EXPECT_EQ(Bytes(d.begin(), d.end() - 4), array_of(f32, expected)) << name_of(rounding);
    EXPECT_EQ(element(f32, d, 5), 0x7FFFFFFF);
  };
  rounded(Tf32Rounding::toward_zero, {1, -1, up, 1, 0x1.FFCp127});
  rounded(Tf32Rounding::nearest_even, {1, -1, 1 + 0x1p-9, up, INFINITY});
  rounded(Tf32Rounding::nearest_away, {up, -up, 1 + 0x1p-9, up, INFINITY});
}

TEST(Gemm, TheEpilogueReachesEveryElementOfABatch) {
  constexpr std::size_t m = 2, n = 515;  // wider than one call of a kernel
  std::vector<double> cs, biases, expected;
  for (std::size_t j = 0; j < n; ++j) biases.push_back(static_cast<double>(j));
  for (std::size_t i = 0; i < 2 * m * n; ++i) {
    cs.push_back(static_cast<double>(i));
    expected.push_back(0.5 * 6 + 1024 * cs[i] + biases[i % n]);
  }
  const Bytes a = array_of(f16, {2, 2}), b = array_of(f16, std::vector<double>(n, 3));
  const Bytes c = array_of(f32, cs), bias = array_of(f16, biases);
  const EpilogueOperands epilogue{0.5, 1024, {{f32, {{2, m, n}, c}}}, {{f16, {{1, n}, bias}}}};
  const Gemm gemm({.types = halves, .a = {{m, 1}, a}, .b = {{1, n}, b}, .epilogue = epilogue});
  EXPECT_TRUE(same_bits(f32, gemm.compute(hopper), array_of(f32, expected)));
}

TEST(Gemm, WithABetaOfZeroCIsNotRead) {
  const Bytes two = array_of(f16, {2}), nan = array_of(f16, {NAN});
  const EpilogueOperands epilogue{3, 0, {{f16, {{1, 1}, nan}}}};
  const Gemm gemm({.types = halves, .a = {{1, 1}, two}, .b = {{1, 1}, two}, .epilogue = epilogue});
  EXPECT_EQ(gemm.compute(hopper), array_of(f32, {12}));
}

TEST(Gemm, APlainMatrixServesAWholeBatch) {
  const Bytes a = array_of(f16, {1, 2, 3, 4}), b = array_of(f16, {10, 1});
  const Gemm gemm({halves, {{2, 1, 2}, a}, {{2, 1}, b}});
  EXPECT_THAT(gemm.result_shape(), ElementsAre(2, 1, 1));
  EXPECT_EQ(gemm.compute(hopper), array_of(f32, {12, 34}));
}

TEST(Gemm, WithNoKTheResultIsC) {
  const MulAddInputs inputs{.c = array_of(f32, {3, -0.0})};
  EXPECT_EQ(gemm_of(halves, {1, 2, 0}, inputs).compute(hopper), inputs.c);
  EXPECT_EQ(gemm_of(halves, {0, 2, 0}, {}).compute(hopper), Bytes());
}

TEST(Gemm, OperandsThatDoNotFitAreRefused) {
  const Bytes bytes(12, 0x21);
  const auto error = [](const GemmOperands& operands, const GemmSettings& options = {}) {
    return error_of([&] { Gemm(operands).compute(ExactSum{}, options); });
  };
  EXPECT_THAT(error({halves, {{6}, bytes}, {{6, 1}, bytes}}), HasSubstr("must be a matrix"));
  EXPECT_THAT(error({halves, {{2, 3}, bytes}, {{2, 3}, bytes}}), HasSubstr("it must have [3, 3]"));
  EXPECT_THAT(error({halves, {{2, 3, 1}, bytes}, {{3, 1, 2}, bytes}}), HasSubstr("have [2, 1, 2]"));
  EXPECT_THAT(error({{e2m1, e2m1, f32}, {{1, 12}, bytes}, {{12, 1}, bytes}}), HasSubstr("unpack"));
  EXPECT_THAT(error({halves, {{2, 3}, bytes}, {{3, 2}, bytes}}, {.order = {0}}),
              HasSubstr("length 0"));
  EXPECT_THAT(error({halves, {{2, 3}, bytes}, {{3, 2}, bytes}}, {.result_type = s32}),
              HasSubstr("rounding floats"));
}

TEST(GemmForm, AMissingFormIsRefusedWithTheNearest) {
  const auto error = [](const std::string& profile, const GemmRequest& request) {
    return error_of<Unsupported>([&] { gemm_form(load_profile(profile), request); });
  };
  EXPECT_THAT(error("sm70", {{bf16, bf16, f32}}), HasSubstr("nearest are: --types f16,f16,f32;"));
  EXPECT_THAT(error("cdna3", {{e4m3, e4m3, f32}}), HasSubstr("e4m3fnuz,e4m3fnuz,f32"));
  EXPECT_THAT(error("sm100", {{e2m1, e2m1, f32}}),
              HasSubstr("are: --types e2m1,e2m1,f32 --path tcgen05"));
}

TEST(SummationJson, EveryBuiltInRuleIsWrittenAsItIsRead) {
  for (const std::string& name : builtin_profile_names()) {
    for (const Form& form : gemm_forms(load_profile(name))) {
      EXPECT_EQ(read_summation({to_json(*form.summation), name}), form.summation);
    }
  }
}

TEST(SummationJson, RulesThatMeanNothingAreRefused) {
  const auto error = [](std::string_view text) {
    return error_of([&] { read_summation({parse_json(text, "rule"), "rule"}); });
  };
  EXPECT_THAT(error(R"({"family": "exact", "block": 0})"), HasSubstr("from 1 to 64"));
  EXPECT_THAT(error(R"({"family": "rdna3", "block": 2})"), HasSubstr("unknown key"));
  EXPECT_THAT(error(R"({"family": "rdna4", "group": 2, "steps": [0, 8]})"),
              HasSubstr("every k once"));
  EXPECT_THAT(error(R"({"family": "rounded", "block": 3, "order": "pairwise"})"),
              HasSubstr("2 or 4"));
}

std::string npy_file(const std::string& header, std::string_view data) {
  return fmt::format("\x93NUMPY\x01{0}{1}{0}{2}{3}", '\0', static_cast<char>(header.size()), header,
                     data);
}

TEST(Npy, WritesWhatNumPyWrites) {
  const std::string original = COOPREF_TESTS_DIR "/recordings/gemm/f16_k256/A.npy";
  const std::string copy = testing::TempDir() + "coopref_npy_test.npy";
  write_npy(copy, read_npy(original));
  EXPECT_EQ(read_file(copy), read_file(original));
  std::filesystem::remove(copy);
}

TEST(Npy, ColumnMajorFilesAreReordered) {
  const NpyArray array = parse_npy(
      npy_file("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3), }", "adbecf"), "x");
  EXPECT_THAT(array.shape, ElementsAre(2, 3));
  EXPECT_THAT(array.bytes, ElementsAre('a', 'b', 'c', 'd', 'e', 'f'));
}

TEST(Npy, DamagedFilesAreRefused) {
  const auto error = [](std::string_view file) {
    return error_of([&] { parse_npy(file, "x.npy"); });
  };
  const auto file = [](std::string_view dtype, std::string_view shape) {
    return npy_file(
        fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}}}", dtype, shape),
        "abcd");
  };
  EXPECT_THAT(error(file("<c8", "(2,)")), HasSubstr("x.npy: the dtype"));
  EXPECT_THAT(error(file("<f2", "(-2,)")), HasSubstr("malformed"));
  EXPECT_THAT(error(file("<f2", "(9223372036854775809, 2)")), HasSubstr("is too large"));
  const std::string whole = file("<f2", "(2,)");
  EXPECT_EQ(error(whole), "no error");
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_NE(error(whole.substr(0, size)), "no error");
}

}  // namespace
}  // namespace coopref
