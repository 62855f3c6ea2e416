#include "coopref/eigen.h"
#include "coopref/rapidcheck.h"
#include "tests/api/support.h"

namespace coopref {
namespace {

using testing::Not;

struct Recording {
  std::string folder;
  std::size_t k, edge = 16;

  template <class T>
  std::vector<T> read(const std::string& name) const {
    return recorded<T>("gemm/" + folder + "/" + name);
  }
  template <class T>
  HostMatrix a() const {
    return {read<T>("A"), edge, k};
  }
  template <class T>
  HostMatrix b() const {
    return {read<T>("B"), k, edge};
  }
};

const Recording halves{"f16_k256", 256}, brains{"bf16_k256", 256}, eights{"e4m3_k256", 256},
    deep{"f16_k4096", 4096, 4};
const GemmOptions hopper{.profile = "sm90-wgmma"};

std::string failure(const core::ResultMatcher& matcher, const std::vector<float>& got) {
  std::ostringstream text;
  return matcher.MatchAndExplain(got, &text) ? "no failure" : text.str();
}

TEST(Gemm, GivesTheBitsOfCublas) {
  const auto a = halves.read<f16>("A"), b = halves.read<f16>("B");
  EXPECT_THAT(gemm<float>(hopper, {std::span(a), 16, 256}, {b, 256, 16}),
              HasBitsOf(halves.read<float>("D_plain")));
  EXPECT_THAT(gemm<bf16>({.profile = "sm90", .types = "bf16,bf16,f32"}, brains.a<std::uint16_t>(),
                         brains.b<std::uint16_t>()),
              HasBitsOf(brains.read<bf16>("D_result_type_bf16")));
  EXPECT_THAT(gemm<float>({.profile = "sm90", .path = "wgmma", .promote_every = 128},
                          eights.a<e4m3>(), eights.b<e4m3>()),
              HasBitsOf(eights.read<float>("D_promote_every_128")));
  EXPECT_THAT(gemm<float>({.profile = "sm90", .split_k_size = 1408}, deep.a<f16>(), deep.b<f16>()),
              HasBitsOf(deep.read<float>("D_split_k_size_1408")));
}

TEST(Gemm, TakesBatchesAndC) {
  const auto read = [](const std::string& name, std::size_t rows, std::size_t columns) {
    return HostMatrix(recorded<float>("muladd/mma_tf32_tf32_f32_k4/" + name), {8, rows, columns});
  };
  const GemmOptions config{.profile = "sm90", .types = "tf32,tf32,f32", .instruction_k = 4};
  EXPECT_THAT(read("D", 8, 8),
              MatchesGemm(config, read("A", 8, 4), read("B", 4, 8), read("C", 8, 8)));
}

TEST(Gemm, TakesColumnMajorSpans) {
  const std::vector<std::int8_t> a{1, 2, 3, 4, 5, 6}, b{1, 0, -1};
  EXPECT_THAT(gemm<int>(hopper, HostMatrix(a, 3, 2).transposed(), {b, 3, 1}),
              testing::ElementsAre(1 - 5, 2 - 6));
}

template <class Half>
void expect_eigen(const Recording& recording, const std::string& rounded) {
  using Rows = Eigen::Matrix<Half, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto a = recording.read<Half>("A"), b = recording.read<Half>("B");
  const Eigen::Map<const Rows> a_map(a.data(), 16, 256);
  const Eigen::MatrixX<Half> b_columns = Eigen::Map<const Rows>(b.data(), 256, 16);
  const auto plain = recording.read<float>("D_plain");
  EXPECT_THAT(gemm<Half>(hopper, a_map, b_columns), HasBitsOf(recording.read<Half>(rounded)));

  const Eigen::MatrixXf part = gemm<float>(hopper, a_map.topRows(3), b_columns.rightCols(5));
  ASSERT_EQ(part.rows(), 3);
  ASSERT_EQ(part.cols(), 5);
  EXPECT_EQ(part(2, 1), plain[2 * 16 + 12]);
  EXPECT_THAT(plain, MatchesGemm(hopper, a_map, b_columns));
}

TEST(Gemm, TakesEigensMatricesMapsAndBlocks) {
  expect_eigen<Eigen::half>(halves, "D_result_type_f16");
  expect_eigen<Eigen::bfloat16>(brains, "D_result_type_bf16");
}

TEST(Gemm, NamesTheArgumentThatIsWrong) {
  const HostMatrix a = halves.a<f16>(), b = halves.b<f16>();
  const auto refusal = [](const GemmOptions& config, const HostMatrix& x, const HostMatrix& y,
                          const std::optional<HostMatrix>& c = {}) {
    return message_of<Error>([&] { gemm<float>(config, x, y, c); });
  };
  EXPECT_TRUE(holds(refusal(hopper, a, a), "B has shape [16, 256]"));
  EXPECT_TRUE(holds(refusal(hopper, {std::vector<f16>(5), 16, 256}, b), "A has 10 bytes"));
  EXPECT_TRUE(holds(refusal(hopper, a, b, HostMatrix(std::vector<float>(4), 2, 2)), "C has shape"));
  EXPECT_TRUE(holds(refusal({.profile = "sm90", .types = "f16,bf16,f32"}, a, b), "B holds f16"));
  EXPECT_TRUE(holds(refusal({.profile = "sm90", .types = "half"}, a, b), "types: "));
  EXPECT_TRUE(holds(refusal({.profile = "sm90", .split_k_size = 0}, a, b), "split_k_size"));
  EXPECT_TRUE(holds(refusal({.profile = "sm91"}, a, b), "profile \"sm91\""));
  EXPECT_TRUE(holds(refusal({.profile = "sm70"}, brains.a<bf16>(), brains.b<bf16>()),
                    "profile sm70 has no form"));
}

TEST(Matchers, NoticeOneBitAndExplainIt) {
  auto got = halves.read<float>("D_plain");
  const auto equal = MatchesGemm(hopper, halves.a<f16>(), halves.b<f16>());
  const auto bounded = WithinGemmBound({}, halves.a<f16>(), halves.b<f16>());
  got[35] = std::nextafter(got[35], 0.F);
  EXPECT_TRUE(holds(failure(equal, got), "1 of 256 elements differ. The first is [2, 3]"));
  EXPECT_TRUE(holds(failure(equal, got), "Every element is within the error bound"));
  EXPECT_THAT(got, bounded);

  const auto transposed = HostMatrix(got, 16, 16).transposed();
  EXPECT_TRUE(holds(failure(bounded, core::elements_of<float>(transposed.bytes)), "transposed"));
  got.pop_back();
  EXPECT_TRUE(holds(message_of<InvalidInput>([&] { failure(equal, got); }), "got has shape [255]"));
}

TEST(Matchers, NameTheOrderThatWouldMatch) {
  EXPECT_TRUE(holds(failure(MatchesGemm(hopper, deep.a<f16>(), deep.b<f16>()),
                            deep.read<float>("D_split_k_size_1408")),
                    "--profile sm90-wgmma --types f16,f16,f32 --split-k-size 1408"));
}

TEST(Matchers, SayWhenTheMatrixUnitWasNotUsed) {
  const HostMatrix a = halves.a<f16>(), b = halves.b<f16>();
  const GemmOptions scalar{.profile = "sm90", .path = "fma"};
  const std::string words = "does not use the matrix unit";
  EXPECT_TRUE(holds(failure(MatchesGemm(hopper, a, b), gemm<float>(scalar, a, b)), words));
  EXPECT_FALSE(holds(failure(MatchesGemm(scalar, a, b), gemm<float>(hopper, a, b)), words));
}

TEST(Matchers, TellZerosAndNansApart) {
  EXPECT_THAT(std::array{-0.F}, Not(HasBitsOf(std::array{0.F})));
  const HostMatrix nan(std::array{f16::from_bits(0x7E00)}, 1, 1);
  const auto product = MatchesGemm(hopper, nan, nan);
  EXPECT_THAT(std::array{std::bit_cast<float>(0x7FFFFFFF)}, product);  // NVIDIA's only NaN
  EXPECT_THAT(std::array{std::bit_cast<float>(0x7FC00000)}, Not(product));
  EXPECT_THAT(std::array{f16::from_bits(0xFE01)}, product);  // a library converted it
}

TEST(Generators, FindAndShrinkADifferenceBetweenProfiles) {
  using Operands = gen::Operands<f16, f16, float>;
  const auto differs = [](const rc::Shrinkable<Operands>& drawn) {
    const Operands x = drawn.value();
    const auto on = [&](const char* profile) {
      return gemm<std::uint32_t>({.profile = profile}, {x.a, x.m, x.k}, {x.b, x.k, x.n},
                                 HostMatrix(x.c, x.m, x.n));
    };
    return on("sm80") != on("sm90");
  };
  const auto generator = gen::operands<f16, f16, float>(2, 3, 16);
  rc::Random random;
  auto found = generator(random.split());
  for (int tries = 0; !differs(found); found = generator(random.split())) ASSERT_LT(++tries, 50);
  while (const auto smaller = rc::seq::filter(found.shrinks(), differs).next()) found = *smaller;

  // What is left are terms of one result.
  std::ostringstream text;
  text << found.value();
  EXPECT_THAT(std::ranges::count(text.str(), '\n'),
              testing::AllOf(testing::Ge(2), testing::Le(20)));
  EXPECT_THAT(text.str(), testing::ContainsRegex(R"(A\[[01], [0-9]+\] = 0x)"));
}

}  // namespace
}  // namespace coopref
