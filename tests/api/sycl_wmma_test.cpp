#include "coopref/sycl.h"
#include "coopref/wmma.h"
#include "tests/api/support.h"

namespace coopref {
namespace {

constexpr std::size_t size = 800;

/// With Hopper's wmma, which adds four tf32 products at a time, each half of K adds 2^-24 to 1 and
/// is rounded away. Its mma adds all eight at once, and would give 1 + 2^-23.
constexpr float tiny_a = 0x1p-12F, tiny_b = 0x1p-12F;
ByPosition one_product_in_each_half() {
  return [](int, int k) { return k % 4 == 0 ? tiny_a : 0; };
}

TEST(Tf32, ThePathChangesTheBits) {
  Emulator("sm90").run([] {
    const auto a =
        matrix_of<CoopMat<tf32, Scope::subgroup, 16, 8, Use::a>>(one_product_in_each_half());
    const CoopMat<tf32, Scope::subgroup, 8, 16, Use::b> b(tiny_b);
    const CoopMat<float, Scope::subgroup, 16, 16, Use::accumulator> c(1);
    EXPECT_TRUE(has_elements(mul_add(a, b, c, {.path = "mma"}), linear(1 + 0x1p-23, 0, 0)));

    wmma::fragment<wmma::matrix_a, 16, 16, 8, wmma::precision::tf32, wmma::row_major> wa{a};
    wmma::fragment<wmma::matrix_b, 16, 16, 8, wmma::precision::tf32, wmma::row_major> wb{b};
    wmma::fragment<wmma::accumulator, 16, 16, 8, float> wc{c};
    wmma::mma_sync(wc, wa, wb, wc);
    EXPECT_TRUE(has_elements(wc.x, linear(1, 0, 0)));

    using namespace sycl;
    joint_matrix<sub_group, precision::tf32, use::a, 16, 8, layout::row_major> sa{a};
    joint_matrix<sub_group, precision::tf32, use::b, 8, 16, layout::row_major> sb{b};
    joint_matrix<sub_group, float, use::accumulator, 16, 16> sc{c};
    joint_matrix_mad({}, sc, sa, sb, sc);
    EXPECT_TRUE(has_elements(sc.native, linear(1, 0, 0)));
  });
}

TEST(Tf32, TiesGoAwayFromZeroInCudaAndToEvenInSycl) {
  EXPECT_EQ(wmma::float_to_tf32(-0x1.002p0F), -0x1.004p0F);
  EXPECT_EQ(wmma::float_to_tf32(0x1.001Fp0F), 1);
  EXPECT_EQ(sycl::round_to_tf32(-0x1.002p0F), -1);
  EXPECT_EQ(sycl::round_to_tf32(0x1.006p0F), 0x1.008p0F);
}

}  // namespace

namespace wmma {
namespace {

using Sum = fragment<accumulator, 16, 16, 16, float>;

TEST(Wmma, TiledGemmGivesTheBitsOfCublas) {
  RecordedGemm gemm;
  gemm.expect_tiles("sm90", 16, [&](int row, int column) {
    fragment<matrix_a, 16, 16, 16, f16, row_major> a;
    fragment<matrix_b, 16, 16, 16, f16, row_major> b;
    Sum sum;
    fill_fragment(sum, 0);
    for (int k = 0; k < 256; k += 16) {
      load_matrix_sync(a, gemm.a + row * 256 + k, 256);
      load_matrix_sync(b, gemm.b + k * 128 + column, 128);
      mma_sync(sum, a, b, sum);
    }
    store_matrix_sync(gemm.d + row * 128 + column, sum, 128, mem_row_major);
  });
}

TEST(Wmma, ShapesAndLayoutsFollowTheType) {
  Emulator("sm90").run([] {
    fragment<matrix_a, 32, 8, 16, f16, col_major> a;
    fragment<matrix_b, 32, 8, 16, f16, row_major> b;
    static_assert(decltype(a.x)::rows == 32 && decltype(a.x)::columns == 16);
    static_assert(decltype(b.x)::rows == 16 && decltype(b.x)::columns == 8);
    load_matrix_sync(a, counting<f16>(size) + 16, 40);
    load_matrix_sync(b, counting<f16>(size) + 16, 40);
    EXPECT_TRUE(has_elements(a.x, linear(16, 1, 40)));
    EXPECT_TRUE(has_elements(b.x, linear(16, 40, 1)));

    for (const auto& [layout, offset] :
         {std::pair(mem_row_major, linear(8, 20, 1)), std::pair(mem_col_major, linear(8, 1, 20))}) {
      Sum sum;
      load_matrix_sync(sum, counting<float>(size) + 8, 20, layout);
      EXPECT_TRUE(has_elements(sum.x, offset));
      const Buffer<float> out(size);
      store_matrix_sync(out + 8, Sum{matrix_of<decltype(Sum::x)>()}, 20, layout);
      EXPECT_EQ(out.read(), stored_at(size, offset));
    }
    EXPECT_TRUE(breaks("misaligned", [&] { load_matrix_sync(a, counting<f16>(size) + 8, 40); }));
  });
}

TEST(Wmma, ComponentsAndSaturation) {
  Emulator("sm90").run([] {
    Sum sum{matrix_of<decltype(Sum::x)>()}, bias;
    fill_fragment(bias, 3);
    each_invocation([&] {
      for (int i = 0; i < Sum::num_elements; ++i) sum.x[i] = 2 * sum.x[i] + bias.x[i];
    });
    EXPECT_TRUE(has_elements(sum.x, linear(5, 32, 2)));

    fragment<matrix_a, 16, 16, 16, std::int8_t, row_major> a;
    fragment<matrix_b, 16, 16, 16, std::int8_t, col_major> b;
    fragment<accumulator, 16, 16, 16, int> c, d;
    fill_fragment(a, 1);
    fill_fragment(b, 1);
    fill_fragment(c, INT32_MAX);
    mma_sync(d, a, b, c, true);
    EXPECT_TRUE(has_elements(d.x, linear(INT32_MAX, 0, 0)));
    mma_sync(d, a, b, c);
    EXPECT_TRUE(has_elements(d.x, linear(INT32_MIN + 15, 0, 0)));
  });
}

}  // namespace
}  // namespace wmma

namespace sycl {
namespace {

using Sum = joint_matrix<sub_group, float, use::accumulator, 16, 16>;
constexpr sub_group sg;

TEST(Sycl, TiledGemmGivesTheBitsOfCublas) {
  RecordedGemm gemm;
  gemm.expect_tiles("sm90", 16, [&](int row, int column) {
    joint_matrix<sub_group, half, use::a, 16, 16, layout::row_major> a;
    joint_matrix<sub_group, half, use::b, 16, 16, layout::row_major> b;
    Sum sum;
    joint_matrix_fill(sg, sum, 0);
    for (int k = 0; k < 256; k += 16) {
      joint_matrix_load(sg, a, gemm.a + row * 256 + k, 256);
      joint_matrix_load(sg, b, gemm.b + k * 128 + column, 128);
      joint_matrix_mad(sg, sum, a, b, sum);
    }
    joint_matrix_store(sg, sum, gemm.d + row * 128 + column, 128, layout::row_major);
  });
}

TEST(Sycl, LoadsStoresAppliesAndCopies) {
  Emulator("sm90").run([] {
    Sum sum;
    for (const auto& [order, offset] : {std::pair(layout::row_major, linear(8, 20, 1)),
                                        std::pair(layout::col_major, linear(8, 1, 20))}) {
      joint_matrix_load(sg, sum, counting<float>(size) + 8, 20, order);
      EXPECT_TRUE(has_elements(sum.native, offset));
      const Buffer<float> out(size);
      joint_matrix_store(sg, Sum{matrix_of<decltype(Sum::native)>()}, out + 8, 20, order);
      EXPECT_EQ(out.read(), stored_at(size, offset));
    }
    EXPECT_THROW(joint_matrix_load(sg, sum, counting<float>(size), 16, layout::dynamic),
                 InvalidInput);

    joint_matrix<sub_group, half, use::a, 16, 16, layout::col_major> a;
    joint_matrix_load(sg, a, counting<half>(size) + 8, 24);
    joint_matrix_copy(sg, a, sum);
    joint_matrix_apply(sg, sum, [](float& x) { x *= 2; });
    EXPECT_TRUE(has_elements(a.native, linear(8, 1, 24)));
    EXPECT_TRUE(has_elements(sum.native, linear(16, 2, 48)));
  });
}

}  // namespace

namespace legacy {
namespace {

using enum matrix_layout;

TEST(LegacySycl, TiledGemmGivesTheBitsOfCublas) {
  RecordedGemm gemm;
  gemm.expect_tiles("sm90", 16, [&](int row, int column) {
    joint_matrix<half, matrix_use::a, 16, 16> a;
    joint_matrix<half, matrix_use::b, 16, 16> b;
    joint_matrix<float, matrix_use::accumulator, 16, 16> sum;
    joint_matrix_load(sg, sum, gemm.d + row * 128 + column, 128);
    for (int k = 0; k < 256; k += 16) {
      joint_matrix_load(sg, a, gemm.a + row * 256 + k, 256);
      joint_matrix_load(sg, b, gemm.b + k * 128 + column, 128);
      sum = joint_matrix_mad(sg, a, b, sum);
    }
    joint_matrix_store(sg, sum, gemm.d + row * 128 + column, 128);
  });
}

TEST(LegacySycl, UnsignedShortsAreBf16AndTheOrderIsMKN) {
  Emulator("sm90").run([] {
    joint_matrix<std::uint16_t, matrix_use::a, 32, 16, col_major> a;
    joint_matrix<std::uint16_t, matrix_use::b, 16, 8, row_major> b;
    joint_matrix<float, matrix_use::accumulator, 32, 8, col_major> c;
    joint_matrix_load(sg, a, Buffer(std::vector<std::uint16_t>(512, 0x4000)), 32);  // 2
    joint_matrix_load(sg, b, counting<bf16>(256).as<std::uint16_t>(), 16);
    joint_matrix_load(sg, c, counting<float>(size) + 8, 36);
    const auto d = detail::joint_matrix_mad_impl<std::uint16_t, float, 32, 16, 8, col_major,
                                                 row_major, col_major>{}
                       .mad(a, b, c);
    // Column n of B sums to 16 * (0 + ... + 15) + 16 * n.
    EXPECT_TRUE(has_elements(d.data, linear(2 * 1920 + 8, 1, 2 * 16 + 36)));

    const Buffer<float> out(size);
    joint_matrix<float, matrix_use::accumulator, 16, 16, col_major> numbered;
    numbered.data = matrix_of<decltype(numbered.data)>();
    joint_matrix_store(sg, numbered, out + 8, 20);
    EXPECT_EQ(out.read(), stored_at(size, linear(8, 1, 20)));
  });
}

}  // namespace
}  // namespace legacy
}  // namespace sycl
}  // namespace coopref
