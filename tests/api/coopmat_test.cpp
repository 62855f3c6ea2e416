#include <cmath>
#include <future>

#include "tests/api/support.h"

namespace coopref {
namespace {

template <class T, Use U = Use::accumulator, std::uint32_t M = 16, std::uint32_t N = 16>
using Tile = CoopMat<T, Scope::subgroup, M, N, U>;
using Floats = Tile<float>;

TEST(Numbers, RoundToNearestEvenAndKeepTheirBits) {
  EXPECT_EQ(f16(1).bits(), 0x3C00);
  EXPECT_EQ(f16(2049).bits(), 0x6800);
  EXPECT_EQ(f16(2051).bits(), 0x6802);
  EXPECT_EQ(bf16(-1.5F).bits(), 0xBFC0);
  EXPECT_EQ(e4m3::from_bits(0x7E), 448);
  EXPECT_EQ(e2m1(100), 6);
  EXPECT_EQ(s4(-2).bits(), 0xE);
  EXPECT_EQ(s4(9), 7);
  EXPECT_EQ(tf32(0x1.000002p0F), 0x1.000002p0F);
}

TEST(CoopMat, TiledGemmGivesTheBitsOfCublas) {
  RecordedGemm gemm;
  const auto& [a, b, d] = gemm;
  gemm.expect_tiles("sm90", 32, [&](int row, int column) {
    Tile<f16, Use::a, 32, 16> left;
    Tile<f16, Use::b, 16, 32> right;
    Tile<float, Use::accumulator, 32, 32> sum(0);
    for (int k = 0; k < 256; k += 16) {
      left.load(a + row * 256 + k, 256);
      right.load(b + k * 128 + column, TensorLayout<2>().dimension(16, 32).stride(128, 1));
      sum = mul_add(left, right, sum);
    }
    sum.store(d + row * 128 + column, 128);
  });
}

TEST(CoopMat, StridesCountEntriesOfThePointer) {
  on_exact([] {
    const Buffer<float> memory = counting<float>(800);
    Floats m;
    m.load(memory + 4, 20);
    EXPECT_TRUE(has_elements(m, linear(4, 20, 1)));
    m.load(memory.as<std::array<float, 4>>() + 2, 5, MemoryLayout::column_major);
    EXPECT_TRUE(has_elements(m, linear(8, 1, 20)));

    const Buffer<float> out(800);
    matrix_of<Floats>().store(out.as<double>() + 6, 12, MemoryLayout::column_major);
    EXPECT_EQ(out.read(), stored_at(800, linear(12, 1, 24)));
  });
}

TEST(CoopMat, TensorLoadsGiveWhatAnH200Gave) {
  Emulator("sm90-vulkan").run([] {
    Tile<f16, Use::a, 32, 32> m;
    m.load(Buffer(recorded<f16>("tensor/332/1")), 32);
    m.load(Buffer(recorded<f16>("tensor/332/0")) + 16,
           TensorLayout<4, ClampMode::clamp_to_edge>()
               .dimension(4, 11, 2, 4)
               .stride(250, 22, 7, 1)
               .slice(-1, 4, -4, 8, 0, 4, 0, 8),
           TensorView<4, true, 1, 2, 3, 0>()
               .dimension(32, 1, 4, 8)
               .stride(1, 32, 32, 128)
               .clip(4, 17, 4, 12));
    const Buffer<f16> out(32 * 32);
    m.store(out, 32);
    EXPECT_THAT(out.read(), HasBitsOf(recorded<f16>("tensor/332/result")));
  });
}

template <ClampMode Mode>
Floats clamped_row() {
  Floats m;
  m.load(counting<float>(4),
         TensorLayout<1, Mode>().dimension(4).slice(0, 16).clamp_value(1 << 30));
  return m;
}

TEST(CoopMat, EachClampModeIsItself) {
  on_exact([] {
    using enum ClampMode;
    EXPECT_TRUE(breaks("tensor-coordinate", clamped_row<undefined>));
    EXPECT_TRUE(has_elements(clamped_row<constant>(), [](int, int c) { return c < 4 ? c : 2; }));
    EXPECT_TRUE(
        has_elements(clamped_row<clamp_to_edge>(), [](int, int c) { return c < 4 ? c : 3; }));
    EXPECT_TRUE(has_elements(clamped_row<repeat>(), [](int, int c) { return c % 4; }));
    EXPECT_TRUE(has_elements(clamped_row<repeat_mirrored>(),
                             [](int, int c) { return 3 - std::abs(c % 6 - 3); }));
  });
}

TEST(CoopMat, DecodersSeeTheirRecordAndMustAgree) {
  on_exact([] {
    using Record = std::array<float, 2>;
    const Buffer<float> memory = counting<float>(132);
    const auto records = (memory + 4).as<Record>();
    const auto layout = TensorLayout<2>().block_size(1, 4).dimension(16, 16);
    const auto one = [&](const Record& record, auto block, auto in_block) {
      return record[1] * 100 + memory[block[1]] * 10 + in_block[1];
    };
    const auto two = [&](const Record& record, auto block, auto in_block) {
      const float first = one(record, block, in_block);
      return std::array{first, first + 1};
    };
    Floats m;
    m.load(records, layout, one, two);
    EXPECT_TRUE(has_elements(m, [](int r, int c) {
      const int block = c / 4;
      return (5 + 8 * r + 2 * block) * 100 + block * 10 + c % 4;
    }));
    EXPECT_TRUE(breaks("decoder-mismatch", [&] {
      m.load(records, layout, one, [](auto...) { return std::array{0.F, 0.F}; });
    }));
  });
}

TEST(CoopMat, OperatesElementByElement) {
  on_exact([] {
    const auto x = matrix_of<Floats>(linear(8, 4, 2));
    const Floats two(2);
    EXPECT_TRUE(has_elements(x + two, linear(10, 4, 2)));
    EXPECT_TRUE(has_elements(x - two, linear(6, 4, 2)));
    EXPECT_TRUE(has_elements(x * two, linear(16, 8, 4)));
    EXPECT_TRUE(has_elements(x / two, linear(4, 2, 1)));
    EXPECT_TRUE(has_elements(3 * -x, linear(-24, -12, -6)));
    EXPECT_TRUE(has_elements(x.transpose(), linear(8, 2, 4)));
    EXPECT_TRUE(has_elements(Tile<f16, Use::a>(x), linear(8, 4, 2)));
    EXPECT_TRUE(has_elements(Tile<e4m3>(Floats(1000), true), linear(448, 0, 0)));
    EXPECT_TRUE(has_elements(Tile<std::int8_t>(-2).bitcast<std::uint8_t>(), linear(254, 0, 0)));
    const auto mixed = x.map(
        [](int, int c, float v, int w) { return v - static_cast<float>(c * w); }, Tile<int>(5));
    EXPECT_TRUE(has_elements(mixed, linear(8, 4, -3)));
  });
}

TEST(CoopMat, ReducesInTheOrderOfAnH200) {
  Emulator("sm90-vulkan").run([] {
    const auto expect = [](const std::string& name, const auto& reduce) {
      const Buffer<float> out(256);
      Floats m;
      m.load(Buffer(recorded<float>("elementwise/reduce_" + name + "_in")), 16);
      reduce(m).store(out, 16);
      const auto all = recorded<float>("elementwise/reduce_" + name + "_out");
      EXPECT_THAT(out.read(), HasBitsOf(std::span(all).first(256))) << name;
    };
    expect("row", [](const Floats& m) { return m.reduce<ReduceMask::row>(std::plus()); });
    expect("column", [](const Floats& m) { return m.reduce<ReduceMask::column>(std::plus()); });
    expect("rowandcolumn",
           [](const Floats& m) { return m.reduce<ReduceMask::row_and_column>(std::plus()); });
  });
}

TEST(CoopMat, IntegersWrapOrSaturate) {
  Emulator("sm90").run([] {
    const Tile<std::int8_t, Use::a> a(3);
    const Tile<std::int8_t, Use::b> b(5);
    const Tile<int> c(INT32_MAX);
    EXPECT_TRUE(has_elements(mul_add(a, b, c), linear(INT32_MIN + 239, 0, 0)));
    EXPECT_TRUE(has_elements(mul_add(a, b, c, {.saturating = true}), linear(INT32_MAX, 0, 0)));
  });
}

TEST(CoopMat, ComponentsLieWhereAnH200PutsThem) {
  Emulator("sm90-vulkan").run([] {
    using B = Tile<f16, Use::b>;
    const auto elements = recorded<int>("lanes/f16_16x16_B");
    const auto numbered = matrix_of<B>();
    B written;
    ASSERT_EQ(B::length(), 8);
    each_invocation([&] {
      for (std::uint32_t i = 0; i < 8; ++i) {
        EXPECT_EQ(numbered[i], 1 + elements[invocation() * 8 + i]);
        written[i] = elements[invocation() * 8 + i];
        written[i] = written[i] * 2;
        written[i] += 3;
      }
    });
    const B before = written;
    written.component(5, 2) = -1;
    EXPECT_TRUE(has_elements(before, linear(3, 32, 2)));
    EXPECT_TRUE(has_elements(written, [&](int r, int c) {
      return 16 * r + c == elements[5 * 8 + 2] ? -1 : 3 + 32 * r + 2 * c;
    }));
  });
}

TEST(Emulator, OptionsShapeTheLaunch) {
  using Wide = CoopMat<float, Scope::workgroup, 64, 64, Use::accumulator>;
  Emulator("sm90", {.subgroups = 4}).run([] {
    EXPECT_EQ(Wide::length(), 32);
    int count = 0;
    each_invocation([&] { ++count; }, Scope::workgroup);
    EXPECT_EQ(count, 128);
  });
  EXPECT_EQ(Emulator("exact", {.subgroup_size = 8}).run(Floats::length), 32);
  const auto first_of_lane_one = [] { return float{matrix_of<Floats>().component(1, 0)}; };
  EXPECT_EQ(Emulator("sm90").run(first_of_lane_one), 3);
  EXPECT_NE(Emulator("sm90", {.shuffle_lanes = 1}).run(first_of_lane_one), 3);
}

TEST(Emulator, ProfilesRunSideBySideOnSeveralThreads) {
  // Hopper keeps 25 bits below the largest term, and Ampere 24.
  const Emulator hopper("sm90"), ampere("sm80");
  const auto a = hopper.run([] { return Tile<f16, Use::a>(0x1p-12); });
  const auto b = ampere.run([] { return Tile<f16, Use::b>(0x1p-13); });
  const Buffer<float> out(4 * 256);
  const auto work = [&](const Emulator& gpu, int slot) {
    return std::async(std::launch::async, [&, slot] {
      gpu.run([&] {
        for (int i = 0; i < 200; ++i) {
          hopper.run([] {});
          mul_add(a, b, Floats(1)).store(out + 256 * slot, 16);
        }
      });
    });
  };
  for (auto& done : std::array{work(hopper, 0), work(ampere, 1), work(hopper, 2), work(ampere, 3)})
    done.wait();
  const std::vector<float> results = out.read();
  for (int i = 0; i < 4 * 256; ++i) ASSERT_EQ(results[i], i / 256 % 2 ? 1 : 1 + 0x1p-21F) << i;
}

TEST(Emulator, TheModelsRulesHold) {
  const Buffer<float> memory(256);
  const Shared<float, 256> shared;
  Emulator("sm90").run([&] {
    Floats m(1);
    EXPECT_TRUE(breaks("out-of-bounds", [&] { m.load(memory + 4, 16); }));
    EXPECT_TRUE(breaks("out-of-bounds", [&] { memory[-1] = 0; }));
    EXPECT_TRUE(breaks("misaligned", [&] { m.load(memory + 1, 16); }));
    EXPECT_TRUE(breaks("overlapping-store", [&] { m.store(memory, 8); }));
    EXPECT_TRUE(breaks("unlisted-type", [] { Tile<float, Use::accumulator, 5, 5>(0); }));
    EXPECT_TRUE(breaks("unlisted-type", [&] {
      mul_add(Tile<f16, Use::a>(1), Tile<f16, Use::b>(1), m, {.path = "mfma"});
    }));
    EXPECT_TRUE(breaks("component-index", [&] { m.component(0, 8) = 1; }));
    EXPECT_TRUE(breaks("tangled-callback", [&] { each_invocation([&] { m = m + m; }); }));
    EXPECT_TRUE(
        breaks("layout-stride", [] { (void)TensorLayout<2>().dimension(4, 4).stride(3, 1); }));

    m.load(shared, 16);
    (m + m).store(shared, 16);  // undefined values may move through shared memory
    EXPECT_TRUE(breaks("uninitialized", [&] { m.store(memory, 16); }));
    EXPECT_TRUE(breaks("uninitialized", [&] { memory[0] = m.component(0, 0); }));
    EXPECT_TRUE(breaks("uninitialized", [&] { memory[0] = shared[0]; }));
  });
  Emulator("sm90", {.allowed = {"misaligned"}}).run([] {
    Floats m;
    m.load(counting<float>(300) + 1, 17);
    EXPECT_TRUE(has_elements(m, linear(1, 17, 1)));
  });
}

TEST(Emulator, NamesWhatIsWrong) {
  const auto refusal = message_of<InvalidInput>;
  EXPECT_TRUE(holds(refusal([] { Emulator("sm91"); }), "profile \"sm91\""));
  EXPECT_TRUE(holds(refusal([] { Emulator("sm90", {.subgroups = 0}); }), "subgroups"));
  EXPECT_TRUE(holds(refusal([] { Emulator("sm90", {.allowed = {"sloppy"}}); }), "allowed: "));
  EXPECT_TRUE(holds(refusal([] { Emulator("sm90", {.allowed = {"divergent"}}); }), "allowed: "));
  EXPECT_THROW(Emulator("sm90", {.subgroup_size = 64}), Unsupported);
  EXPECT_TRUE(holds(refusal([] { Floats(0); }), "Emulator::run"));
  on_exact([&] {
    EXPECT_TRUE(holds(refusal([] { Floats(0)[0] = 1; }), "each_invocation"));
    EXPECT_TRUE(holds(refusal([] { Floats(0).component(32, 0) = 1; }), "invocation 32"));
    EXPECT_TRUE(holds(refusal([] { Floats().load(Ptr<float>(), 16); }), "null"));
  });
}

}  // namespace
}  // namespace coopref
