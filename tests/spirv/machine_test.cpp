// The schedule of the machine, and the short cuts that lowering takes.
#include <numeric>

#include <gmock/gmock.h>

#include "tests/spirv/kernel.h"

namespace coopref::spirv {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

constexpr const char* flags = R"(
  #define peek(word) atomicLoad(word, gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, gl_SemanticsAcquire)
  #define post(word, v) atomicStore(word, v, gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, gl_SemanticsRelease)
  #define g gl_WorkGroupID.x
  // Earlier workgroups take longer, so that threads would overtake them.
  void dawdle() { for (uint k = 0; k < (16 - g) * 200; ++k) {} })";

TestKernel on_many_workgroups(const std::string& body, std::uint32_t threads) {
  TestKernel kernel{body, flags};
  kernel.dispatch.groups[0] = 16;
  kernel.dispatch.threads = threads;
  return kernel;
}

TEST(Schedule, SubgroupsTakeTurnsAtAFlag) {
  // Each waits for the other's number, and answers with the next.
  const TestKernel kernel{
      "if (i % 32 == 0) for (uint turn = i / 32; turn < 20; turn += 2) {"
      "while (peek(y[0]) != turn) {} y[1] += turn; post(y[0], turn + 1); }",
      flags};
  EXPECT_THAT(kernel.words(2), ElementsAre(20, 190));
}

TEST(Schedule, ADeadlockSaysWhatEachSubgroupWaitsFor) {
  const TestKernel kernel{
      "if (i == 0) while (peek(y[0]) == 0) {}\nif (X) barrier();\nif (i == 32) post(y[0], 1u);",
      flags};
  EXPECT_THAT(
      [&] { kernel.run({"X=true"}); },
      ThrowsMessage<UndefinedBehavior>(AllOf(
          StartsWith("deadlock: "), HasSubstr("subgroup 0 polls at OpAtomicLoad at k.comp:100"),
          HasSubstr("subgroup 1 waits at OpControlBarrier at k.comp:101"))));
  EXPECT_NO_THROW(kernel.run({"X=false"}));
}

TEST(Schedule, PollingThatGivesUpIsNoDeadlock) {
  const TestKernel kernel{
      "uint k = 0; while (peek(y[0]) == 0 && k < 999) ++k; if (i == 0) y[1] = k;", flags};
  EXPECT_THAT(kernel.words(2), ElementsAre(0, 999));
}

TEST(Schedule, TicketsGoToWorkgroupsInOrder) {
  std::vector<std::uint32_t> in_order(16);
  std::iota(in_order.begin(), in_order.end(), 0);
  for (const std::string body :
       {"dawdle(); if (i == 63) y[g] = atomicAdd(x[0], 1);",
        "if (i == 0) y[g] = atomicAdd(x[0], 1); dawdle();",
        "if (i == 0) atomicAdd(x[0], 0); dawdle(); if (i == 63) y[g] = atomicAdd(x[0], 1);"}) {
    EXPECT_EQ(on_many_workgroups(body, 4).words(16), in_order) << body;
  }
}

TEST(Schedule, AWorkgroupMayWaitForAnEarlierOneOnly) {
  const TestKernel kernel = on_many_workgroups(
      "dawdle(); if (i > 0) return; while (g > 0 && peek(x[X]) == 0) {} y[0] += g; post(x[g], 1u);",
      4);
  EXPECT_EQ(kernel.run({"X=g-1"}).buffers[1][0], 120);
  EXPECT_THAT([&] { kernel.run({"X=g+1"}); },
              ThrowsMessage<UndefinedBehavior>(
                  AllOf(StartsWith("deadlock: "), HasSubstr("(workgroup 1,"))));
}

TEST(Schedule, ThreadsChangeNeitherBitsNorMessages) {
  // Breaches that let the run go on, a race between workgroups, and a breach that ends the run.
  for (const std::string fault :
       {"if (g > 8) y[i + 64 * g] += x[2000];\nif (g > 2) y[64 * g + i] /= x[0];",
        "if (g == 9) y[i] += 5;", "if (g == 5 && i == 0) barrier();"}) {
    const auto run_on = [&](std::uint32_t threads) {
      TestKernel kernel = on_many_workgroups("y[64 * g + i] += 1; dawdle();\n" + fault, threads);
      kernel.dispatch.keep_going = true;
      return kernel.run();
    };
    const DispatchResult alone = run_on(1), together = run_on(4);
    EXPECT_FALSE(alone.errors.empty());
    EXPECT_EQ(together.errors, alone.errors);
    EXPECT_TRUE(together.buffers == alone.buffers) << fault;
  }
}

TEST(Lowering, AValueOutlivesTheVariableThatItWasLoadedFrom) {
  const TestKernel kernel{
      "if (i > 0) return; uint a = x[0] + 1, b[2] = {5, 6}; uvec2 v = uvec2(a, 10);"
      "y[0] = a + (a = 7); y[1] = a++ * 10 + a; v = v.yx + v; y[2] = v.x; y[3] = v.y;"
      "v = v * v.x; y[4] = v.y; y[5] = b[0] + (b[x[0]] = 1); y[6] = a + twice(a) + twice(a);",
      "uint twice(inout uint n) { return n *= 2; }"};
  EXPECT_THAT(kernel.words(7), ElementsAre(8, 78, 11, 11, 121, 6, 8 + 16 + 32));
}

TEST(Lowering, LoadsOfEachShapeReadTheirBytes) {
  TestKernel kernel{R"(
    kept[i] = u16vec4(words[i], 0, 0, 9);
    barrier();
    if (i == 1) {
      const uvec4 four = fours[i];
      const u8vec4 small = bytes[i];
      const Mixed both = mixed[i];
      const u16vec4 halves = kept[i + 1];
      y[0] = four.x; y[1] = four.w; y[2] = small.y; y[3] = halves.x + halves.w;
      y[4] = both.a; y[5] = both.b; y[6] = uint(longs[i] >> 32);
    })",
                    R"(
    struct Mixed { uint16_t a; uint8_t b; };
    shared u16vec4 kept[64];
    #define VIEW(type, name) layout(binding = 0) buffer name##Block { type name[]; };
    VIEW(uvec4, fours) VIEW(u8vec4, bytes) VIEW(uint16_t, words) VIEW(Mixed, mixed) VIEW(uint64_t, longs))"};
  std::iota(kernel.dispatch.buffers[0].bytes.begin(), kernel.dispatch.buffers[0].bytes.end(), 0);
  EXPECT_THAT(kernel.words(7),
              ElementsAre(0x13121110, 0x1F1E1D1C, 5, 0x0504 + 9, 0x0504, 6, 0x0F0E0D0C));
}

TEST(Lowering, AMatrixThatIsNeverReadIsStillStoredByItsWholeScope) {
  const TestKernel kernel{"Tile unread;\nif (i < X) unread = Tile(1);"};
  EXPECT_NO_THROW(kernel.run({"X=32"}));
  EXPECT_THAT([&] { kernel.run({"X=31"}); },
              ThrowsMessage<UndefinedBehavior>(StartsWith("divergent: ")));
}

TEST(Lowering, ACombinerOfOneOperationActsAsIfItWereCalled) {
  const auto reduced = [](const std::string& combination, const std::string& last = "16") {
    return TestKernel{
        "#define Whole coopmat<int, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>\n"
        "if (i >= 32) return; Whole m; coopMatPerElementNV(m, Whole(0), column);"
        "coopMatReduceNV(m, m, gl_CooperativeMatrixReduceRowNV, f); coopMatStore(m, y, 0, 16, 0);",
        "int column(const uint r, const uint c, const int e) { int v; if (c < " + last +
            ") v = int(c * c); return v; }"
            "int f(const int a, const int b) { return " +
            combination + "; }"}
        .words(1)[0];
  };
  EXPECT_EQ(reduced("max(a, b)"), 225);
  EXPECT_EQ(reduced("a - b"), reduced("~(~a + b)"));
  EXPECT_EQ(reduced("b - a"), reduced("~(~b + a)"));
  EXPECT_NE(reduced("a - b"), reduced("b - a"));
  EXPECT_THAT([&] { reduced("max(a, b)", "15"); },
              ThrowsMessage<UndefinedBehavior>(StartsWith("uninitialized: ")));
}

TEST(Lowering, CodeThatAConstantRulesOutBreaksNoRule) {
  TestKernel kernel{
      "if (odd && i < 64) { coopmat<float, gl_ScopeSubgroup, 3, 5, gl_MatrixUseAccumulator> m;"
      "coopMatLoad(m, x, 0, 8, 0); }",
      "layout(constant_id = 0) const bool odd = false;"};
  EXPECT_NO_THROW(kernel.run());
  kernel.dispatch.constants = {{"odd", "true"}};
  EXPECT_THAT([&] { kernel.run(); },
              ThrowsMessage<UndefinedBehavior>(StartsWith("unlisted-type: ")));
}

}  // namespace
}  // namespace coopref::spirv
