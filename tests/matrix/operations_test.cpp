// The operations against values stated by hand, and what a run comes to rely on.
#include <gtest/gtest.h>

#include "emulator/matrix/elementwise.h"
#include "emulator/matrix/fragment.h"
#include "emulator/matrix/multiply.h"
#include "emulator/matrix/reduce.h"
#include "tests/matrix/machine.h"

namespace coopref {
namespace {

using enum Type;
using Values = std::vector<Bits>;

/// An element of the product of matrices that are each filled with one value; K is 16.
Element product(Machine& machine, MulAddTypes types, Bits a, Bits b, Bits c,
                bool saturating = false) {
  return mul_add(machine, filled(tile(types.a, 16, 16, Use::a), a),
                 filled(tile(types.b, 16, 16, Use::b), b),
                 filled(tile(types.accumulator, 16, 16), c), saturating)
      .at(3, 5);
}

TEST(MulAdd, RowsMeetColumns) {
  Machine machine;
  const Matrix d = mul_add(machine, matrix_of(tile(s8, 2, 3, Use::a), {1, 2, 3, 4, 5, 6}),
                           matrix_of(tile(s8, 3, 2, Use::b), {7, 8, 9, 10, 11, 12}),
                           matrix_of(tile(s32, 2, 2), {1000, 2000, 3000, 4000}));
  EXPECT_EQ(bits_of(d), (Values{1058, 2064, 3139, 4154}));
}

TEST(MulAdd, EachOperandHasItsOwnSignedness) {
  Machine machine;
  EXPECT_EQ(product(machine, {s8, s8, s32}, 0xFF, 0xFE, 0).bits, 16 * 2);
  EXPECT_EQ(product(machine, {u8, s8, s32}, 0xFF, 0xFE, 0).bits, -(16U * 255 * 2));
  EXPECT_EQ(product(machine, {s8, u8, s32}, 0xFF, 0xFE, 0).bits, -(16U * 254));
  EXPECT_EQ(product(machine, {u8, u8, u32}, 0xFF, 0xFE, 0).bits, 16 * 255 * 254);
}

TEST(MulAdd, TheLastAdditionWrapsOrSaturates) {
  Machine machine;
  EXPECT_EQ(product(machine, {s8, s8, s32}, 1, 1, 0x7FFFFFF8).bits, 0x80000008);
  EXPECT_EQ(product(machine, {s8, s8, s32}, 1, 1, 0x7FFFFFF8, true).bits, 0x7FFFFFFF);
  EXPECT_EQ(product(machine, {s8, s8, s32}, 0xFF, 1, 0x80000008, true).bits, 0x80000000);
  EXPECT_EQ(product(machine, {u8, u8, u32}, 1, 1, 0x7FFFFFF8, true).bits, 0x80000008);
  EXPECT_EQ(product(machine, {u8, u8, u32}, 1, 1, 0xFFFFFFF8, true).bits, 0xFFFFFFFF);
  EXPECT_EQ(product(machine, {s8, s8, s32}, 1, 1, 0xFFFFFFF8, true).bits, 8);
  EXPECT_TRUE(machine.portability().portable);
}

TEST(Elementwise, IntegersWrapAndDivisionTruncates) {
  Machine machine;
  const Matrix x = matrix_of(tile(s8, 1, 3), {0x7F, 0xF9, 0x80});  // 127, -7, -128
  const Matrix twos = filled(x.type, 2);
  EXPECT_EQ(bits_of(apply(machine, Operator::add, x, twos)), (Values{0x81, 0xFB, 0x82}));
  EXPECT_EQ(bits_of(apply(machine, Operator::subtract, x, twos)), (Values{0x7D, 0xF7, 0x7E}));
  EXPECT_EQ(bits_of(apply(machine, Operator::divide, x, twos)), (Values{0x3F, 0xFD, 0xC0}));
  EXPECT_EQ(bits_of(scale(machine, x, {2})), (Values{0xFE, 0xF2, 0x00}));
  EXPECT_EQ(bits_of(negate(machine, x)), (Values{0x81, 0x07, 0x80}));
  EXPECT_EQ(apply(machine, Operator::divide, u8, {0xF9}, {2}).bits, 0x7C);
}

TEST(Elementwise, FloatsRoundToNearestEven) {
  Machine machine;
  EXPECT_EQ(apply(machine, Operator::add, f16, {0x6800}, {0x3C00}).bits, 0x6800);  // 2048 + 1
  EXPECT_EQ(apply(machine, Operator::add, f16, {0x6801}, {0x3C00}).bits, 0x6802);  // 2050 + 1
  EXPECT_EQ(apply(machine, Operator::divide, f32, {0x3F800000}, {0x40400000}).bits, 0x3EAAAAAB);
  EXPECT_EQ(bits_of(negate(machine, matrix_of(tile(f16, 1, 2), {0, 0x8000}))), (Values{0x8000, 0}));
}

TEST(Elementwise, Conversions) {
  const struct {
    Type from, to;
    Bits source, result;
    bool saturate = false;
  } all[] = {
      {s8, u32, 0x80, 0xFFFFFF80},  // the source's type picks the extension
      {u8, s32, 0x80, 0x80},
      {s32, s8, 0x1234, 0x34},
      {f32, s32, 0xC02CCCCD, 0xFFFFFFFE},  // -2.7
      {f32, u8, 0xBF000000, 0},            // -0.5
      {u32, f32, 0xFFFFFFFF, 0x4F800000},
      {s32, f32, 0xFFFFFFFF, 0xBF800000},
      {f32, f16, 0x477FEFFF, 0x7BFF},  // just below 65520
      {f32, f16, 0x477FF000, 0x7C00},
      {f32, f16, 0x33000001, 0x0001},   // just above half the least subnormal
      {s32, bf16, 0x01010001, 0x4B80},  // 2^24 + 2^16 + 1 becomes a tie on its way through f32
      {bf16, f32, 0x4049, 0x40490000},
      {e4m3, f16, 0x01, 0x1800},      // 2^-9, a subnormal
      {f32, e4m3, 0x447A0000, 0x7F},  // 1000
      {f32, e4m3, 0xC47A0000, 0xFE, true},
      {f32, e5m2, 0xC9742400, 0xFC},  // -1e6
      {f32, e5m2, 0x7F800000, 0x7B, true},
  };
  for (const auto& [from, to, source, result, saturate] : all) {
    Machine machine;
    EXPECT_EQ(convert(machine, filled(tile(from, 1, 1), source), tile(to, 1, 1, Use::a), saturate)
                  .at(0, 0)
                  .bits,
              result)
        << fmt::format("{} {} to {}", from, describe(from, source), to);
  }
}

TEST(Elementwise, TransposeAndPerElement) {
  Machine machine;
  const Matrix x = per_element(
      machine, tile(u8, 2, 3),
      [](std::uint32_t row, std::uint32_t column) { return Element{10 * row + column}; });
  EXPECT_EQ(bits_of(x), (Values{0, 1, 2, 10, 11, 12}));
  EXPECT_EQ(bits_of(transpose(machine, x, tile(u8, 3, 2, Use::b))), (Values{0, 10, 1, 11, 2, 12}));
  // SPV_EXT_cooperative_matrix_maintenance1: element (r, c) is converted, and stored at (c, r).
  EXPECT_EQ(bits_of(transpose(machine, x, tile(f16, 3, 2, Use::a))),
            (Values{0, 0x4900, 0x3C00, 0x4980, 0x4000, 0x4A00}));
}

Combiner combiner(Machine& machine, Operator op, Type type, Combiner::Algebra algebra) {
  return {
      [=, &machine](const Element& x, const Element& y) { return apply(machine, op, type, x, y); },
      algebra};
}

TEST(Reduce, EachMaskHasItsGroups) {
  Machine machine;
  const Matrix x = matrix_of(tile(u8, 2, 4), {1, 2, 4, 8, 16, 32, 64, 128});
  const auto sums = [&](ReduceMask mask, std::uint32_t rows, std::uint32_t columns) {
    return bits_of(reduce(machine, x, tile(u8, rows, columns), mask,
                          combiner(machine, Operator::add, u8, Combiner::Algebra::order_free)));
  };
  EXPECT_EQ(sums(ReduceMask::row, 2, 3), (Values{15, 15, 15, 240, 240, 240}));
  EXPECT_EQ(sums(ReduceMask::column, 1, 4), (Values{17, 34, 68, 136}));
  EXPECT_EQ(sums(ReduceMask::row_and_column, 3, 1), (Values{255, 255, 255}));
  EXPECT_EQ(sums(ReduceMask::two_by_two, 1, 2), (Values{51, 204}));
  EXPECT_TRUE(machine.portability().portable);
}

TEST(UndefinedValues, TravelThroughSharedMemoryAndMulAddByElement) {
  Machine machine;
  constexpr auto rows = MemoryLayout::row_major;
  Memory shared("shared", Storage::shared, 256), buffer("buffer", Bytes(256));
  store(machine, filled(tile(f16, 7, 8), 0x3C00), {shared, 0, 2}, 8, rows);
  machine.barrier(Scope::subgroup, Storage::shared);
  const Matrix a = load(machine, tile(f16, 8, 8, Use::a), {shared, 0, 2}, 8, rows);
  Matrix b = filled(tile(f16, 8, 8, Use::b), 0x3C00), c(tile(f32, 8, 8));
  b.set(2, 6, Element::undefined());
  c.set(1, 1, Element::undefined());
  machine.barrier(Scope::subgroup, Storage::shared);
  store(machine, negate(machine, mul_add(machine, a, b, c)), {shared, 0, 4}, 8, rows);
  machine.barrier(Scope::subgroup, Storage::shared);
  const Matrix d = load(machine, c.type, {shared, 0, 4}, 8, rows);
  for (std::uint32_t i = 0; i < 64; ++i) {
    const bool undefined = i / 8 == 7 || i % 8 == 6 || i == 9;
    EXPECT_EQ(d.elements.tolerance(i).undefined, undefined) << i;
    EXPECT_TRUE(undefined || d.elements.bits(i) == 0xC1000000) << i;  // -8
  }

  const TensorView defined_part{.type = {false, {0, 1}}, .clip = {2, 5, 0, 6}};
  EXPECT_NO_THROW(store_tensor(machine, d, {buffer, 0, 4}, machine.layout({5, 6}), &defined_part));
  machine.barrier(Scope::subgroup, Storage::buffer);
  EXPECT_THROW(store(machine, d, {buffer, 0, 4}, 8, rows), UndefinedBehavior);
}

// The formulas are those of the PTX manual's figures for mma.sync.
TEST(Lanes, Sm90HoldsWhatMmaSyncDoes) {
  using Place = std::function<std::uint32_t(std::uint32_t g, std::uint32_t t, std::uint32_t i)>;
  const auto expect_layout = [](const MatrixType& type, const Place& place) {
    Words expected;
    for (std::uint32_t lane = 0; lane < 32; ++lane) {
      for (std::uint32_t i = 0; i < type.size() / 32; ++i) {
        expected.push_back(place(lane / 4, lane % 4, i));
      }
    }
    EXPECT_EQ(lane_layout(cached_profile("sm90"), type, 32).elements, expected) << format_as(type);
  };
  for (const Type type : {f64, tf32, f16, bf16, e4m3, e5m2, s8, u8}) {
    const std::uint32_t p = std::max(4 / size_of(type), 1U);
    for (const std::uint32_t k : {4 * p, 8 * p}) {
      expect_layout(tile(type, 16, k, Use::a), [&](auto g, auto t, auto i) {
        return (g + 8 * (i / p % 2)) * k + p * t + i % p + 4 * p * (i / p / 2);
      });
      expect_layout(tile(type, k, 8, Use::b), [&](auto g, auto t, auto i) {
        return (p * t + i % p + 4 * p * (i / p)) * 8 + g;
      });
    }
  }
  for (const Type type : {f64, f32, f16, s32}) {
    expect_layout(tile(type, 16, 8),
                  [](auto g, auto t, auto i) { return (g + 8 * (i / 2)) * 8 + 2 * t + i % 2; });
  }
}

// PTX ISA, "Matrix Fragments for mma.m16n8k16": lane 13 is thread 1 of group 3.
TEST(Lanes, ACoordinateNamesTheElementOfAComponent) {
  const MatrixType type = tile(f32, 16, 8);
  const LaneLayout layout = lane_layout(cached_profile("sm90"), type, 32);
  const auto [row, column] = coordinate(type, layout, 13, 3);
  EXPECT_EQ((Values{row.bits, column.bits}), (Values{11, 3}));
  for (const Element& part : coordinate(type, layout, 13, 4)) EXPECT_TRUE(part.tolerance.undefined);
}

TEST(Lanes, AShuffleMovesElementsAndLosesNone) {
  const auto layout = [](std::optional<std::uint64_t> seed) {
    return lane_layout(cached_profile("sm90"), tile(f32, 16, 8), 32, seed);
  };
  EXPECT_NE(layout(1).elements, layout({}).elements);
  EXPECT_NE(layout(1).elements, layout(2).elements);
  EXPECT_EQ(layout(1).elements, layout(1).elements);
  EXPECT_TRUE(std::ranges::is_permutation(layout(1).elements, layout({}).elements));
  EXPECT_EQ(layout(1).evidence, Evidence::assumed);
}

/// "portable", or else the evidence that the profile has for the result.
std::string_view class_of(const std::string& profile, const std::function<void(Machine&)>& run) {
  Machine machine(profile);
  run(machine);
  return machine.portability().portable ? "portable" : name_of(machine.portability().evidence);
}

TEST(Choices, ALaneLayoutIsMeasuredOrAssumed) {
  EXPECT_EQ(class_of("sm90", [](Machine& m) { length(m, tile(f32, 16, 8)); }), "measured");
  EXPECT_EQ(class_of("exact", [](Machine& m) { length(m, tile(f32, 16, 8)); }), "assumed");
}

TEST(Choices, AFloatMulAddIsPortableOnlyIfNoOrderRounds) {
  const auto of = [](Bits a, Bits c) {
    return class_of("sm90", [=](Machine& m) { product(m, {f16, f16, f16}, a, 0x3C00, c); });
  };
  EXPECT_EQ(of(0x4200, 0x3C00), "portable");  // 16 * 3 + 1
  EXPECT_EQ(of(0x3C00, 0x6800), "measured");  // 2048 + 1 rounds, although 2048 + 16 does not
  EXPECT_EQ(of(0x0001, 0), "measured");
  EXPECT_EQ(of(0x7C00, 0), "measured");
}

TEST(Choices, AValueWithABoundDecidesNothingInAPortableRun) {
  const auto converted_to = [](Type type) {
    return class_of("sm90", [=](Machine& m) {
      convert(m, f32, type, product(m, {f16, f16, f32}, 0x3C00, 0x3C00, 0));
    });
  };
  EXPECT_EQ(converted_to(f16), "portable");
  EXPECT_EQ(converted_to(s32), "measured");
}

TEST(Choices, RoundingFlushingAndDivisionAreTheProfiles) {
  Machine cuda("sm90"), vulkan("sm90-vulkan"), lavapipe("lavapipe");
  EXPECT_EQ(convert(cuda, f32, bf16, {0x3F80C000}).bits, 0x3F81);
  EXPECT_EQ(convert(vulkan, f32, bf16, {0x3F80C000}).bits, 0x3F80);
  EXPECT_EQ(apply(vulkan, Operator::add, f32, {1}, {1}).bits, 2);
  EXPECT_EQ(apply(lavapipe, Operator::add, f32, {1}, {1}).bits, 0);
  const auto of = [](Operator op, Bits x, Bits y) {
    return class_of("sm90-vulkan", [=](Machine& m) { apply(m, op, f16, {x}, {y}); });
  };
  EXPECT_EQ(of(Operator::add, 0x3C00, 0x4000), "portable");
  EXPECT_EQ(of(Operator::add, 0x3C00, 0x6800), "measured");
  EXPECT_EQ(of(Operator::divide, 0x3C00, 0x4000), "measured");
  EXPECT_EQ(of(Operator::divide, 0x3C00, 0x4200), "assumed");
}

TEST(Choices, TheOrderOfAReductionIsKnownOnlyWhereMeasured) {
  using enum Combiner::Algebra;
  const auto of = [](std::uint32_t size, Bits bits, Operator op, Combiner::Algebra algebra) {
    return class_of("sm90-vulkan", [=](Machine& m) {
      const Matrix x = filled(tile(f32, size, size), bits);
      reduce(m, x, x.type, ReduceMask::row, combiner(m, op, f32, algebra));
    });
  };
  EXPECT_EQ(of(32, 0x3F800000, Operator::add, float_sum), "portable");
  EXPECT_EQ(of(16, 0x3F800001, Operator::add, float_sum), "measured");
  EXPECT_EQ(of(32, 0x3F800001, Operator::add, float_sum), "assumed");
  EXPECT_EQ(of(16, 0x3F800000, Operator::subtract, unknown), "assumed");
}

TEST(Choices, TheEdgeOfAnEightBitFloatIsNotPortable) {
  for (const Bits source : {0x43E10000U, 0x7FC00000U}) {  // 450 and a NaN
    EXPECT_EQ(class_of("exact", [=](Machine& m) { convert(m, f32, e4m3, {source}, true); }),
              "published");
  }
}

TEST(Choices, RobustAccessReadsZeroAndDropsWrites) {
  Machine machine("exact", {.robust = true});
  Memory memory = numbered(u8, 3);
  const MatrixType type = tile(u8, 2, 2);
  EXPECT_EQ(bits_of(load(machine, type, {memory, 0, 1}, 2, MemoryLayout::row_major)),
            (Values{0, 1, 2, 0}));
  machine.barrier(Scope::subgroup, Storage::buffer);
  store(machine, filled(type, 9), {memory, 2, 1}, 2, MemoryLayout::row_major);
  EXPECT_EQ(memory.bytes(), (Bytes{0, 1, 9}));
}

}  // namespace
}  // namespace coopref
