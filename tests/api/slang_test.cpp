#include "coopref/slang.h"

#include <reproc++/run.hpp>

#include "tests/api/support.h"
#include "tests/support/scratch.h"

namespace coopref::slang {
namespace {

using enum CoopMatMatrixLayout;
using enum CoopMatMatrixUse;

template <class T, CoopMatMatrixUse R = MatrixAccumulator>
using Tile = CoopMat<T, MemoryScope::Subgroup, 16, 16, R>;
using A = Tile<half, MatrixA>;
using B = Tile<half, MatrixB>;
using C = Tile<float>;
using Quad = vector<uint, 4>;

constexpr std::size_t size = 800;  // in floats

C numbered() { return matrix_of<C::Native>(); }

/// The floats that `store(memory)` leaves in memory that was zero.
template <class Memory>
std::vector<float> after(const Memory& memory, const auto& store) {
  const auto floats = memory.template as<float>();
  for (std::size_t i = 0; i < size; ++i) floats[i] = 0;
  store(memory);
  std::vector<float> all(size);
  for (std::size_t i = 0; i < size; ++i) all[i] = floats[i];
  return all;
}

template <class U, std::size_t V>
Shared<U, V> counting_array() {
  const Shared<U, V> array;
  for (int i = 0; i < int{size}; ++i) array.template as<float>()[i] = static_cast<float>(i);
  return array;
}

TEST(Slang, TiledGemmGivesTheBitsOfCublas) {
  RecordedGemm gemm;
  const StructuredBuffer<half> a = gemm.a;
  const ByteAddressBuffer b = gemm.b;
  const RWStructuredBuffer<float> d = gemm.d;
  gemm.expect_tiles("sm90-vulkan", 16, [&](int row, int column) {
    C sum(0);
    for (int k = 0; k < 256; k += 16) {
      sum = coopMatMulAdd<float, false>(A::Load<RowMajor>(a, row * 256 + k, 256),
                                        B::Load<RowMajor>(b, k * 128 + column, 128), sum);
    }
    sum.Store(d, 0, TensorLayout<2>().Dimension(128, 128).Slice(row, 16, column, 16));
  });
}

TEST(Slang, StridedStoresCountTheirOwnUnits) {
  on_exact([] {
    const auto expect = []<class Target>(std::type_identity<Target>, const auto& memory,
                                         uint element, uint stride) {
      const auto by_rows = [&](const Target& to) {
        numbered().Store<RowMajor>(to, element, stride);
      };
      const auto by_columns = [&](const Target& to) {
        numbered().Store<ColumnMajor>(to, element, stride);
      };
      EXPECT_EQ(after(memory, by_rows), stored_at(size, linear(8, 20, 1)));
      EXPECT_EQ(after(memory, by_columns), stored_at(size, linear(8, 1, 20)));
    };
    expect(std::type_identity<RWByteAddressBuffer>(), Buffer<uint>(size), 8, 20);
    expect(std::type_identity<RWStructuredBuffer<float>>(), Buffer<float>(size), 8, 20);
    expect(std::type_identity<Ptr<float>>(), Buffer<float>(size), 8, 20);
    expect(std::type_identity<Shared<float, size>>(), Shared<float, size>(), 8, 20);
    expect(std::type_identity<Shared<half, 2 * size>>(), Shared<half, 2 * size>(), 16, 40);
    expect(std::type_identity<Shared<Quad, size / 4>>(), Shared<Quad, size / 4>(), 2, 5);
  });
}

TEST(Slang, StridedLoadsCountTheirOwnUnits) {
  on_exact([] {
    const auto expect = [](const auto& source, uint element, uint stride) {
      EXPECT_TRUE(
          has_elements(C::Load<RowMajor>(source, element, stride).native, linear(8, 20, 1)));
      const C by_columns =
          coopMatLoad<float, MemoryScope::Subgroup, 16, 16, MatrixAccumulator, ColumnMajor>(
              source, element, stride);
      EXPECT_TRUE(has_elements(by_columns.native, linear(8, 1, 20)));
    };
    const Buffer<float> buffer = counting<float>(size);
    expect(ByteAddressBuffer(buffer), 8, 20);
    expect(RWByteAddressBuffer(buffer), 8, 20);
    expect(StructuredBuffer<float>(buffer), 8, 20);
    expect(RWStructuredBuffer<float>(buffer), 8, 20);
    expect(buffer + 4, 4, 20);
    expect(counting_array<float, size>(), 8, 20);
    expect(counting_array<half, 2 * size>(), 16, 40);
    expect(counting_array<Quad, size / 4>(), 2, 5);
  });
}

TEST(Slang, TheOlderLoadAndStoreTakeTheLayoutLast) {
  on_exact([] {
    const auto expect_load = [](const auto& source) {
      EXPECT_TRUE(has_elements(C::load(source, 8, 20, RowMajor).native, linear(8, 20, 1)));
      EXPECT_TRUE(has_elements(C::load(source, 8, 20, ColumnMajor).native, linear(8, 1, 20)));
    };
    const Buffer<float> buffer = counting<float>(size);
    expect_load(ByteAddressBuffer(buffer));
    expect_load(RWByteAddressBuffer(buffer));
    expect_load(StructuredBuffer<float>(buffer));
    expect_load(RWStructuredBuffer<float>(buffer));
    expect_load(Ptr<const float>(buffer));
    expect_load(counting_array<float, size>());

    const auto store = [](const auto& to) { numbered().store(to, 8, 20, ColumnMajor); };
    const auto expected = stored_at(size, linear(8, 1, 20));
    EXPECT_EQ(after(buffer, [&](const RWByteAddressBuffer& to) { store(to); }), expected);
    EXPECT_EQ(after(buffer, [&](const RWStructuredBuffer<float>& to) { store(to); }), expected);
    EXPECT_EQ(after(buffer, store), expected);
    EXPECT_EQ(after(Shared<float, size>(), store), expected);
  });
}

template <class ReadOnly, class Writable>
void expect_tensor_access() {
  const auto layout = TensorLayout<2>().Dimension(20, 24).Stride(30, 1).Slice(2, 16, 3, 16);
  const TensorView<2, false, 1, 0> transposed;
  const ByPosition straight = linear(8 + 2 * 30 + 3, 30, 1), turned = linear(8 + 2 * 30 + 3, 1, 30);

  const ReadOnly source = counting<float>(size);
  EXPECT_TRUE(has_elements(C::Load(source, 8, layout).native, straight));
  EXPECT_TRUE(has_elements(C::Load(source, 8, layout, transposed).native, turned));

  const Buffer<float> target(size);
  EXPECT_EQ(after(target, [&](const Writable& to) { numbered().Store(to, 8, layout); }),
            stored_at(size, straight));
  EXPECT_EQ(after(target, [&](const Writable& to) { numbered().Store(to, 8, layout, transposed); }),
            stored_at(size, turned));

  // The records are pairs of floats, but the element still counts single ones.
  using Pair = vector<float, 2>;
  const auto blocks = TensorLayout<2>().BlockSize(1, 2).Dimension(16, 16);
  const auto decode = [](const Pair* pair, auto, auto in_block) { return -(*pair)[in_block[1]]; };
  EXPECT_TRUE(has_elements(C::Load<Pair>(source, 8, blocks, decode).native, linear(-8, -16, -1)));
  EXPECT_TRUE(has_elements(C::Load<Pair>(source, 8, blocks, transposed, decode).native,
                           linear(-8, -1, -16)));
}

TEST(Slang, TensorsStartAtAnElement) {
  on_exact(expect_tensor_access<ByteAddressBuffer, RWByteAddressBuffer>);
  on_exact(expect_tensor_access<StructuredBuffer<float>, RWStructuredBuffer<float>>);
}

TEST(Slang, ViewsClampsAndClips) {
  on_exact([] {
    const StructuredBuffer<float> source = counting<float>(size);
    const auto layout = TensorLayout<1, CoopMatClampMode::Constant>().Dimension(40).Slice(0, 256);
    const auto view = TensorView<2, true, 0, 1, 5, 5, 5>().Dimension(16, 16).Stride(3, 0);
    EXPECT_TRUE(has_elements(C::Load(source, 0, layout.ClampValue(0xBF800000), view).native,
                             [](int r, int) { return 3 * r < 40 ? 3 * r : -1; }));
    const C clipped = C::Load(source, 0, layout, view.Clip(0, 16, 0, 15));
    EXPECT_TRUE(
        breaks("uninitialized", [&] { clipped.Store<RowMajor>(Buffer<float>(256), 0, 16); }));
  });
}

TEST(Slang, ReducesMapsAndTransposes) {
  on_exact([] {
    const C x = matrix_of<C::Native>(linear(0, 100, 1));
    const auto max = [](float p, float q) { return std::max(p, q); };
    EXPECT_TRUE(has_elements(x.ReduceRow<8>(max).native, linear(15, 100, 0)));
    EXPECT_TRUE(has_elements(x.ReduceColumn<8>(max).native, linear(1500, 0, 1)));
    EXPECT_TRUE(has_elements(x.ReduceRowAndColumn<4, 8>(max).native, linear(1515, 0, 0)));
    EXPECT_TRUE(has_elements(x.Reduce2x2(std::plus()).native, linear(202, 800, 8)));
    EXPECT_TRUE(has_elements(x.Transpose().native, linear(0, 1, 100)));
    EXPECT_TRUE(has_elements(x.convertUse<MatrixA>().native, linear(0, 100, 1)));
    const auto function = [](float row, float, float p, half q) { return p + row * q; };
    EXPECT_TRUE(has_elements(x.MapElement(function, Tile<half>(3)).native, linear(0, 103, 1)));
  });
}

TEST(Slang, Arithmetic) {
  on_exact([] {
    const auto is = [](const auto& m, double value) {
      return has_elements(m.native, linear(value, 0, 0));
    };
    EXPECT_TRUE(is((C(7) - C(1)) / C(4) + -C(2) * C(3) * 2, -10.5));
    EXPECT_TRUE(is(C(7.5) % C(2), 1.5));
    EXPECT_TRUE(is(Tile<int>(-7) % Tile<int>(4), -3));
    EXPECT_TRUE(is(Tile<BFloat16>(256) + Tile<BFloat16>(3), 260));  // a tie, to even
    const Tile<std::int8_t, MatrixA> a(3);
    const Tile<std::int8_t, MatrixB> b(5);
    EXPECT_TRUE(is(coopMatMulAdd<int, true>(a, b, Tile<int>(INT32_MAX)), INT32_MAX));

    C m;
    m.clear();
    EXPECT_TRUE(is(m, 0));
    m.copyFrom(Tile<int>(4));
    const C fours = m;
    each_invocation([&] {
      if (invocation() == 3) m[m.getCount() - 1] = 5;
      EXPECT_EQ(fours.equals(m), invocation() != 3);
      EXPECT_EQ(fours.lessThan(m), invocation() == 3);
      EXPECT_EQ(m.lessThanOrEquals(fours), invocation() != 3);
    });
    EXPECT_TRUE(is(fours, 4));
  });
}

/// tensor_view.slang, line by line.
void tensor_view(const ByteAddressBuffer& input, const RWStructuredBuffer<float>& output) {
  const Shared<vector<uint, 4>, 100> staged;

  const auto a = A::Load<ColumnMajor>(input, 264, 256);

  const TensorLayout<2, CoopMatClampMode::RepeatMirrored> source;
  const TensorView<2, false, 1, 0> transposed;
  const auto b = B::Load(
      input, 1024, source.Dimension(12, 20).Stride(256, 1).Slice(uint(-3), 16, 9, 16), transposed);

  const auto d = coopMatMulAdd<float, false>(a, b, C(0.25));
  d.Store<RowMajor>(output, 4, 20);

  d.Store<RowMajor>(staged, 3, 5);
  const auto flipped = C::Load<ColumnMajor>(staged, 3, 5);

  const TensorLayout<2, CoopMatClampMode::Constant> target;
  const TensorView<3, true, 2, 0, 1> shuffled;
  flipped.Store(output, 400, target.Dimension(14, 24).Slice(1, 16, 2, 16),
                shuffled.Dimension(4, 8, 8).Clip(1, 14, 0, 16));
}

TEST(Slang, AgreesWithSlangsOwnCompiler) {
  if (!std::filesystem::exists(COOPREF_SLANGC)) GTEST_SKIP() << "there is no " COOPREF_SLANGC;
  const Scratch scratch;
  const std::string tests = COOPREF_TESTS_DIR, spirv = scratch / "k.spv", saved = scratch / "d.npy";
  const auto run = [](const std::vector<std::string>& command) {
    return reproc::run(command).first;
  };
  ASSERT_EQ(run({COOPREF_SLANGC, tests + "/api/tensor_view.slang", "-target", "spirv", "-entry",
                 "main", "-stage", "compute", "-O0", "-o", spirv}),
            0);
  // Slang leaves NonPrivatePointer off the matrix accesses to shared memory.
  ASSERT_EQ(
      run({COOPREF_COMMAND, "exec", spirv, "--profile", "sm90-vulkan", "--allow", "private-access",
           "--bind", "0=" + tests + "/recordings/gemm/f16_128_128_256/A.npy", "--bind",
           "1=zeros:f32:800", "--save", "1=" + saved}),
      0);

  const Buffer<float> output(size);
  Emulator("sm90-vulkan").run([&] { tensor_view(RecordedGemm().a, output); });
  EXPECT_THAT(output.read(), HasBitsOf(core::elements_of<float>(read_npy(saved).bytes)));
  EXPECT_LT(std::ranges::count(output.read(), 0), size - 400);
}

}  // namespace
}  // namespace coopref::slang
