#include <cutlass/layout/matrix.h>

#include "coopref/cutlass/tile_stream.h"
#include "tests/api/support.h"

namespace real = ::cutlass;

namespace coopref::cutlass {
namespace {

using Floats = CoopMat<float, Scope::subgroup, 16, 16, Use::accumulator>;

template <class Ours, class Theirs>
void expect_same(Ours ours, Theirs theirs, bool they_invert = true) {
  ours.stride(0) += 8;
  theirs.stride(0) += 8;
  EXPECT_EQ(ours.stride()[0], theirs.stride()[0]);
  for (int row = 0; row < 12; ++row) {
    for (int column = 0; column < 20; ++column) {
      const auto offset = theirs(real::MatrixCoord(row, column));
      ASSERT_EQ(ours({row, column}), offset);
      ASSERT_EQ(ours.capacity({row, column}), theirs.capacity({row, column}));
      ASSERT_EQ(ours.inverse(offset), MatrixCoord(row, column));
      // The stub that docs/reference/cpp-dialects.md lists among the defects.
      ASSERT_TRUE(theirs.inverse(offset) ==
                  (they_invert ? real::MatrixCoord(row, column) : real::MatrixCoord(0, 0)));
    }
  }
}

template <class Ours, class Theirs>
void expect_same_packed() {
  expect_same(Ours::packed({12, 20}), Theirs::packed({12, 20}));
}

TEST(Cutlass, LayoutsAgreeWithTheRealHeader) {
  using Ours = layout::ContiguousMatrix;
  using Theirs = real::layout::ContiguousMatrix;
  for (const int order : {0, 1}) {
    const auto our_order = static_cast<layout::Matrix>(order);
    const auto their_order = static_cast<real::layout::Matrix>(order);
    expect_same(Ours(23, our_order), Theirs(23, their_order), false);
    expect_same(Ours::packed({12, 20}, our_order), Theirs::packed({12, 20}, their_order), false);
  }
  expect_same(Ours(23), Theirs(23), false);
  expect_same(Ours::packed({12, 20}), Theirs::packed({12, 20}), false);
  EXPECT_EQ(Ours().stride(0), Theirs().stride(0));
  EXPECT_THROW(Ours().inverse(1), InvalidInput);

  expect_same_packed<layout::RowMajor, real::layout::RowMajor>();
  expect_same_packed<layout::ColumnMajor, real::layout::ColumnMajor>();
  expect_same_packed<layout::RowMajorInterleaved<4>, real::layout::RowMajorInterleaved<4>>();
  expect_same_packed<layout::ColumnMajorInterleaved<8>, real::layout::ColumnMajorInterleaved<8>>();
}

TEST(Cutlass, LoadsAndStoresThroughEachLayout) {
  on_exact([] {
    const auto expect = [](auto ours, auto theirs) {
      const auto offset = [&](int r, int c) { return theirs(real::MatrixCoord(r + 1, c + 3)); };
      Floats m;
      load(m, TensorRef(counting<float>(800), ours), {1, 3});
      EXPECT_TRUE(has_elements(m, offset));
      const Buffer<float> out(800);
      store(matrix_of<Floats>(), TensorRef(out, ours), {1, 3});
      EXPECT_EQ(out.read(), stored_at(800, offset));
    };
    expect(layout::RowMajor(21), real::layout::RowMajor(21));
    expect(layout::ColumnMajor(21), real::layout::ColumnMajor(21));
    expect(layout::ContiguousMatrix(21, layout::Matrix::kRowMajor), real::layout::RowMajor(21));
    expect(layout::RowMajorInterleaved<4>(80), real::layout::RowMajorInterleaved<4>(80));
    expect(layout::ColumnMajorInterleaved<2>(40), real::layout::ColumnMajorInterleaved<2>(40));
    EXPECT_TRUE(breaks("overlapping-store", [] {
      store(Floats(1), TensorRef(Buffer<float>(256), layout::RowMajor(15)));
    }));
  });
}

/// A warp covers a tile two rows at a time, in accesses of Width / 16 scalars.
template <int Width>
struct TwoRows {
  Coord<4> operator()() const {
    return make_Coord(0, invocation() / 16, invocation() % 16 * (Width / 16), 0);
  }
};
template <int Height, int Width>
using Stripes = TileTraits<Shape<1, Height, Width>, Shape<0, 2, 0>, Shape<1, Height / 2, 1>,
                           TwoRows<Width>, Width / 16>;

template <class Traits, class T>
void copy_tile(const Ptr<T>& from, int from_stride, const Ptr<T>& to, int to_stride,
               Coord<3> from_offset, Coord<3> to_offset) {
  each_invocation([&] {
    TileLoadStream<TileLoadIterator<Traits, T>> in({{from, 0, from_stride, 1}}, from_offset);
    TileStoreStream<TileStoreIterator<Traits, T>> out({{to, 0, to_stride, 1}}, to_offset);
    in.copy();
    in.commit();
    out.copy(in.fragment());
    out.commit();
  });
}

TEST(Cutlass, TiledGemmGivesTheBitsOfCublas) {
  RecordedGemm gemm;
  gemm.expect_tiles("sm90", 64, [&](int row, int column) {
    const Shared<f16, std::size_t{64} * 16> a_tile, b_tile;
    const Shared<float, std::size_t{64} * 64> d_tile;
    CoopMat<f16, Scope::subgroup, 64, 16, Use::a> a;
    CoopMat<f16, Scope::subgroup, 16, 64, Use::b> b;
    CoopMat<float, Scope::subgroup, 64, 64, Use::accumulator> sum(0);
    for (int k = 0; k < 256; k += 16) {
      copy_tile<Stripes<64, 16>>(gemm.a, 256, a_tile, 16, make_Coord(0, row, k), {});
      copy_tile<Stripes<16, 64>>(gemm.b, 128, b_tile, 64, make_Coord(0, k, column), {});
      load(a, TensorRef(a_tile, layout::RowMajor::packed({64, 16})));
      load(b, TensorRef(b_tile, layout::ContiguousMatrix(64, layout::Matrix::kRowMajor)));
      sum = mul_add(a, b, sum);
    }
    store(sum, TensorRef(d_tile, layout::RowMajor(64)));
    copy_tile<Stripes<64, 64>>(d_tile, 64, gemm.d, 128, {}, make_Coord(0, row, column));
  });
}

// One thread at (0, 1, 2), with two accesses along each axis and two scalars in each access.
struct OneThread {
  Coord<4> operator()() const { return {0, 1, 2, 0}; }
};
using Cube = TileTraits<Shape<1, 8, 12>, Shape<4, 2, 6>, Shape<2, 2, 2>, OneThread, 2>;
using Loader = TileLoadIterator<Cube, float>;
using Storer = TileStoreIterator<Cube, float>;
using Values = Fragment<float, 16>;

/// Where that thread's scalars lie, with 20 between rows.
Values offsets(float start) {
  Values all{22, 23, 28, 29, 62, 63, 68, 69, 102, 103, 108, 109, 142, 143, 148, 149};
  for (float& offset : all) offset += start;
  return all;
}

/// Zeros, but for the entries that `starts` lead to, which hold their own offsets.
std::vector<float> marked(const std::vector<float>& starts, const auto& enabled) {
  std::vector<float> memory(1000);
  for (const float start : starts) {
    for (const float offset : offsets(start)) {
      if (enabled(static_cast<int>(offset))) memory[static_cast<std::size_t>(offset)] = offset;
    }
  }
  return memory;
}

TEST(Cutlass, ALoadStreamFetchesThenCommits) {
  const Buffer<float> memory = counting<float>(1000);
  Loader::Params params;
  params.initialize(memory, 300, 20, 1);
  TileLoadStream<Loader, Convert<Values, Fragment<int, 16>>> stream(params, make_Coord(1, 2, 3));
  stream.copy();
  EXPECT_EQ(stream.intermediate_fragment(), offsets(343));
  EXPECT_EQ(stream.fragment()[0], 0);
  stream.commit();
  EXPECT_EQ(stream.fragment()[15], 343 + 149);
  stream.copy();
  EXPECT_EQ(stream.intermediate_fragment(), offsets(343 + 8 * 20));

  TileLoadStream<TileLoadIterator<Cube, float, IteratorAdvance::kW>> across(
      {}, {memory + 5, layout::RowMajor(20)});
  across.copy();
  across.copy();
  EXPECT_EQ(across.intermediate_fragment(), offsets(5 + 12));

  TileLoadIterator<Cube, float, IteratorAdvance::kD> deeper({memory, 300, 40, 2});
  Values values;
  deeper.load_post_increment(values);
  deeper.load(values);
  EXPECT_EQ(values[3], 300 + 40 + 8 * 2 + 1);
}

TEST(Cutlass, AStoreStreamTransformsStoresAndMovesOn) {
  const auto all = [](int) { return true; };
  const Buffer<float> memory(1000);
  TileStoreStream<Storer> stream({{memory, 300, 20, 1}}, make_Coord(1, 2, 3));
  stream.fragment() = offsets(343);
  stream.commit();
  EXPECT_EQ(memory.read(), marked({}, all));
  stream.copy();
  stream.copy(offsets(343 + 160));
  EXPECT_EQ(memory.read(), marked({343, 343 + 160}, all));

  const Buffer<f16> halves(1000);
  TileStoreStream<TileStoreIterator<Cube, f16>, Convert<Values, Fragment<f16, 16>>> narrowing(
      {}, {halves + 5, layout::RowMajor(20)});
  narrowing.copy({2049, 1e6});
  EXPECT_EQ(narrowing.fragment()[0], 2049);
  EXPECT_EQ(narrowing.intermediate_fragment()[0], 2048);
  EXPECT_EQ(halves.read()[5 + 22], 2048);
  EXPECT_EQ(halves.read()[5 + 23].bits(), 0x7C00);  // it does not saturate
}

TEST(Cutlass, PredicatesFollowTheTile) {
  // Depth is unbounded, and column 8 is out. In the first tile rows 1 and 3 are below 10; in the
  // second, 9 is and 11 is not. Steps in depth, which lead 4 rows down, do not count as rows.
  const Coord<3> bounds{100, 10, 8};
  const auto enabled = [](int offset) {
    return offset % 20 < 8 && offset / 20 != 11 && offset / 20 != 15;
  };

  const Buffer<float> memory(1000);
  PredicatedTileStoreStream<Storer> out({{memory, 300, 20, 1}}, bounds);
  TileStoreStream<Storer>& base = out;
  base.copy(offsets(0));
  base.copy(offsets(160));
  EXPECT_EQ(memory.read(), marked({0, 160}, enabled));

  PredicatedTileLoadStream<Loader> in({{counting<float>(1000), 300, 20, 1}}, {4, 10, 9},
                                      make_Coord(0, 8, 0));
  in.intermediate_fragment().fill(-1);
  in.copy();
  in.commit();
  EXPECT_THAT(std::span(in.fragment()).first(4), testing::ElementsAre(182, 183, 188, 189));
  EXPECT_THAT(std::span(in.fragment()).subspan(4), testing::Each(-1));
}

TEST(Cutlass, TransformersTakeAnOffset) {
  Fragment<f16, 2> two;
  const Fragment<f16, 4> four{1, 2, f16::from_bits(0xFD01), 4};
  const Copy<Fragment<f16, 2>> copy;
  copy.transform(four, 1, two);
  EXPECT_EQ(two[0], 2);
  EXPECT_EQ(two[1].bits(), 0xFD01);  // even a NaN keeps its bits
  EXPECT_THROW(copy.transform(four, 3, two), InvalidInput);
}

}  // namespace
}  // namespace coopref::cutlass
