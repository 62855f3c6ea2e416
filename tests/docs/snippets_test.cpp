// The manual's C++. test_manual.py checks that the pages show these very lines.
#include <numeric>

#include <coopref/cutlass/layout.h>
#include <coopref/eigen.h>
#include <coopref/gtest.h>
#include <coopref/rapidcheck.h>
#include <coopref/shader.h>
#include <coopref/slang.h>
#include <rapidcheck/gtest.h>

#include "tests/api/support.h"

struct MyHalf {
  std::uint16_t bits;
};

template <>
inline constexpr auto coopref::type_for<MyHalf> = coopref::Type::f16;

namespace in_slang {
namespace {

using namespace coopref::slang;

using Tile = CoopMat<half, MemoryScope::Subgroup, 16, 16, CoopMatMatrixUse::MatrixA>;

void store_transposed(const ByteAddressBuffer& input, const RWStructuredBuffer<half>& output) {
  const Tile tile = Tile::Load<CoopMatMatrixLayout::RowMajor>(input, 256, 16);
  tile.Store(output, 0, TensorLayout<2>().Dimension(64, 64).Slice(16, 16, 0, 16),
             TensorView<2, false, 1, 0>());
}

}  // namespace
}  // namespace in_slang

namespace {

using namespace coopref;
using testing::Each;
using Sums = CoopMat<float, Scope::subgroup, 16, 16, Use::accumulator>;

TEST(Manual, Kernel) {
  const std::vector<f16> host_a(16 * 64, 2), host_b(64 * 16, 3);

  Buffer a(host_a), b(host_b);  // copies of two std::vector<f16>
  Buffer<float> d(16 * 16);

  Emulator("sm90").run([&] {
    CoopMat<f16, Scope::subgroup, 16, 16, Use::a> left;
    CoopMat<f16, Scope::subgroup, 16, 16, Use::b> right;
    CoopMat<float, Scope::subgroup, 16, 16, Use::accumulator> sum(0);
    for (int k = 0; k < 64; k += 16) {
      left.load(a + k, 64);
      right.load(b, TensorLayout<2>().dimension(64, 16).slice(k, 16, 0, 16));
      sum = mul_add(left, right, sum);
    }
    sum.store(d, 16);
  });
  std::vector<float> result = d.read();

  EXPECT_THAT(result, Each(2 * 3 * 64));
}

TEST(Manual, OwnType) {
  const std::vector<MyHalf> two = {{0x4000}};
  EXPECT_THAT(gemm<float>({.profile = "sm90"}, {two, 1, 1}, {two, 1, 1}), testing::ElementsAre(4));
}

struct Quantized {
  f16 scale;
  std::array<std::int8_t, 32> values;
};

TEST(Manual, DecoderAndInvocations) {
  constexpr int rows = 16, columns = 32;
  Quantized halves{0.5};
  std::iota(halves.values.begin(), halves.values.end(), 0);
  const Buffer blocks(std::vector(rows, halves));
  const std::vector<float> scales(32, 4);
  Emulator("sm90").run([&] {
    CoopMat<float, Scope::subgroup, rows, columns, Use::accumulator> m;
    m.load(blocks, TensorLayout<2>().block_size(1, 32).dimension(rows, columns),
           [](const Quantized& record, auto /*block*/, auto in_block) {
             return record.scale * record.values[in_block[1]];
           });
    each_invocation([&] {
      for (unsigned i = 0; i < m.length(); ++i) m[i] = m[i] * scales[invocation()];
    });
    EXPECT_TRUE(has_elements(m, [](int, int column) { return 2 * column; }));
  });
}

TEST(Manual, WholeProducts) {
  constexpr int m = 2, n = 3, k = 4;
  const std::vector<f16> a(m * k, 2), b(k * n, 3);
  const std::vector<float> c(m * n, 1);
  const Eigen::MatrixX<Eigen::half> x = Eigen::MatrixX<Eigen::half>::Ones(m, k), y = x + x;

  std::vector<float> d = gemm<float>({.profile = "sm90"}, {a, m, k}, {b, k, n});
  std::vector<bf16> e = gemm<bf16>({.profile = "sm90", .split_k_size = 1408}, {a, m, k}, {b, k, n},
                                   HostMatrix(c, m, n));
  Eigen::MatrixXf f = gemm<float>({.profile = "cdna3"}, x, y.transpose());  // coopref/eigen.h

  EXPECT_THAT(d, Each(24));
  EXPECT_THAT(e, HasBitsOf(std::vector<bf16>(m * n, 25)));
  EXPECT_EQ(f, Eigen::MatrixXf::Constant(m, m, 8));
}

TEST(Manual, Matcher) {
  constexpr int m = RecordedGemm::m, n = RecordedGemm::n, k = RecordedGemm::k;
  const auto a = RecordedGemm().a.read(), b = RecordedGemm().b.read();
  const auto d = recorded<float>("gemm/f16_128_128_256/D_plain");
  EXPECT_THAT(d, coopref::MatchesGemm({.profile = "sm90"}, {a, m, k}, {b, k, n}));
}

std::vector<float> my_gemm(const std::vector<f16>& a, const std::vector<f16>& b,
                           const std::vector<float>& c) {
  const Buffer<float> d(c);
  Emulator("sm90").run([&] {
    CoopMat<f16, Scope::subgroup, 16, 16, Use::a> left;
    CoopMat<f16, Scope::subgroup, 16, 16, Use::b> right;
    Sums sum;
    sum.load(d, 16);
    for (int k = 0; k < 64; k += 16) {
      left.load(Buffer(a) + k, 64);
      right.load(Buffer(b) + 16 * k, 16);
      sum = mul_add(left, right, sum);
    }
    sum.store(d, 16);
  });
  return d.read();
}

RC_GTEST_PROP(MyGemm, GivesHoppersBitsOnHardInputs, ()) {
  using coopref::f16;
  const auto x = *coopref::gen::operands<f16, f16, float>(16, 16, 64);  // M, N, K
  const auto hoppers = coopref::MatchesGemm({.profile = "sm90"}, {x.a, x.m, x.k}, {x.b, x.k, x.n},
                                            coopref::HostMatrix(x.c, x.m, x.n));
  testing::StringMatchResultListener why;
  if (!testing::ExplainMatchResult(hoppers, my_gemm(x.a, x.b, x.c), &why)) RC_FAIL(why.str());
}

TEST(Manual, Slang) {
  const Buffer<f16> output(64 * 64);
  Emulator("sm90").run([&] { in_slang::store_transposed(counting<f16>(512), output); });
  // Element (2, 1) of the tile is entry 256 + 33 of the input, and goes to (16 + 1, 2).
  EXPECT_EQ(static_cast<float>(output.read()[17 * 64 + 2]), 289);
}

TEST(Manual, Cutlass) {
  const auto buffer = counting<float>(2048);
  constexpr int row = 8, column = 4;
  Emulator("sm90").run([&] {
    Sums m;
    const cutlass::TensorRef source(buffer, cutlass::layout::ColumnMajorInterleaved<4>(256));
    cutlass::load(m, source, {row, column});
    EXPECT_TRUE(has_elements(m, [=](int r, int c) {
      const int group = (column + c) / 4;
      return group * 256 + (row + r) * 4 + c % 4;
    }));
  });
}

TEST(Manual, Shader) {
  const std::string path = COOPREF_TESTS_DIR "/../examples/tiled_gemm.comp";
  const auto bytes_of = [](auto value) {
    return HostMatrix(std::vector(64 * 64, value), 64, 64).bytes;
  };
  const auto a = bytes_of(f16(2)), b = bytes_of(f16(3));
  auto d = bytes_of(0.0F);

  coopref::Dispatch dispatch{.profile = "sm90-vulkan", .groups = {2, 2, 1}};
  dispatch.buffers = {{.bindings = {{0, 0}}, .bytes = a},  // set 0, binding 0
                      {.bindings = {{0, 1}}, .bytes = b},
                      {.bindings = {{0, 2}}, .bytes = d}};
  dispatch.push_values = {{"N", "64"}, {"K", "64"}};
  d = coopref::run_shader(coopref::load_shader(path), dispatch).buffers[2];

  EXPECT_EQ(d, bytes_of(2.0F * 3 * 64));

  std::ranges::fill(d, 0);
  const coopref::ShaderPipeline pipeline(coopref::load_shader(path), {.profile = "sm90-vulkan"});
  pipeline.dispatch({2, 2, 1}, {{{{0, 0}}, a}, {{{0, 1}}, b}, {{{0, 2}}, d}},
                    {{"N", "64"}, {"K", "64"}});
  EXPECT_EQ(d, bytes_of(2.0F * 3 * 64));
}

}  // namespace
