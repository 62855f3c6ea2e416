// What no driver here can be asked about, with values from hardware or from the specifications.
#include <gmock/gmock.h>

#include "emulator/support/files.h"
#include "emulator/support/npy.h"
#include "tests/spirv/kernel.h"

namespace coopref::spirv {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

TEST(Run, GivesTheRecordedTensorResults) {
  const std::filesystem::path folder = COOPREF_TESTS_DIR "/recordings/tensor";
  int replayed = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::filesystem::path& recording = entry.path();
    if (!std::filesystem::is_directory(recording)) continue;
    Dispatch dispatch{.profile = "sm90-vulkan"};
    for (std::uint32_t i = 0; i < 3; ++i) {
      dispatch.buffers.push_back(
          {{{0, i}}, read_npy(recording / (std::to_string(i) + ".npy")).bytes});
    }
    const bool stores =
        read_file(recording / "kernel.comp").find("StoreTensor") != std::string::npos;
    const DispatchResult result = run_shader(load_shader(recording / "kernel.comp"), dispatch);
    EXPECT_TRUE(result.buffers[stores ? 0 : 1] == read_npy(recording / "result.npy").bytes)
        << recording;
    ++replayed;
  }
  EXPECT_EQ(replayed, 100);
}

TEST(Run, ValuesByNameAreTypedByTheModule) {
  TestKernel kernel{
      "if (i == 0) { y[0] = a.length(); y[1] = floatBitsToUint(scale * F); y[2] = tiles[1].y;"
      "y[3] = uint(on); y[4] = floatBitsToUint(m[1][0]); out_.v = 7; }",
      R"(layout(constant_id = 0) const int N = 1;
                       layout(constant_id = 1) const float F = 1;
                       layout(constant_id = 2) const bool on = false;
                       uint a[N * N + 1];
                       layout(buffer_reference, buffer_reference_align = 4) buffer P { uint v; };
                       layout(push_constant) uniform Push { float scale; ivec2 tiles[2]; };
                       layout(set = 1, binding = 3) uniform U { layout(row_major) mat2 m; P out_; };)"};
  Dispatch& dispatch = kernel.dispatch;
  dispatch.constants = {{"N", "-3"}, {"1", "4"}, {"on", "true"}, {"50", "1"}};
  dispatch.push_values = {{"scale", "0.125"}, {"tiles[1][1]", "-2"}};
  dispatch.buffers[1].name = "Y";
  // In a row-major matrix, column 1 of row 0 is the second float.
  dispatch.buffers.push_back(
      {.bindings = {{1, 3}}, .bytes = {0, 0, 0, 0, 0, 0, 0, 0x40}, .values = {{"out_", "@Y+20"}}});
  EXPECT_THAT(kernel.words(6), ElementsAre(10, 0x3F000000, -2, 1, 0x40000000, 7));
  EXPECT_THAT(kernel.run().warnings, ElementsAre(HasSubstr("constant 50")));
  dispatch.constants["N"] = "1.5";
  EXPECT_THAT([&] { kernel.run(); },
              ThrowsMessage<InvalidInput>(HasSubstr("no value of type s32")));
}

TEST(Run, AliasedBindingsShareTheirBytes) {
  TestKernel kernel{"if (i == 0) { x[0] = 5; y[1] = y[0] + x.length(); }"};
  kernel.dispatch.buffers[0].bindings.clear();
  kernel.dispatch.buffers[1].bindings.push_back({0, 0});
  EXPECT_THAT(kernel.words(2), ElementsAre(5, 1029));
}

TEST(Run, FloatControlModesApplyToScalarsAndMatrices) {
  // 1 - 2^-60 lies just below 1, and 2^-126 / 2 is subnormal.
  TestKernel kernel{
      "float one = 1 + x[0], tiny = uintBitsToFloat(0x00800000 + x[0]);"
      "Tile m = Tile(one) - Tile(exp2(-60.0)); if (i > 0) return;"
      "y[0] = floatBitsToUint(one - exp2(-60.0)); y[1] = floatBitsToUint(m[0]);"
      "y[2] = floatBitsToUint(tiny * 0.5);"};
  // Unless a mode says otherwise, Hopper's compiler flushes f32.
  EXPECT_THAT(kernel.words(3), ElementsAre(0x3F800000, 0x3F800000, 0));
  kernel.dispatch.profile = "exact";
  EXPECT_THAT(kernel.words(3), ElementsAre(0x3F800000, 0x3F800000, 0x00400000));
  kernel.declarations =
      R"(spirv_execution_mode(capabilities = [4468], 4463, 32);  // RoundingModeRTZ
                           spirv_execution_mode(capabilities = [4465], 4460, 32);  // DenormFlushToZero)";
  EXPECT_THAT(kernel.words(3), ElementsAre(0x3F7FFFFF, 0x3F7FFFFF, 0));
}

TEST(Run, NarrowFloatsConvertAsSpecified) {
  TestKernel kernel{
      "if (i > 0) return; float v = 1000 + x[0]; floate4m3_t q; saturatedConvertEXT(q, v);"
      "y[0] = floate4m3BitsToUintEXT(q); y[1] = floate4m3BitsToUintEXT(floate4m3_t(v));"
      "y[2] = bfloat16BitsToUintEXT(bfloat16_t(v + 3)); y[3] = uint(float(q));"};
  kernel.dispatch.profile = "exact";
  EXPECT_THAT(kernel.words(4), ElementsAre(0x7E, 0x7F, 0x447B, 448));
}

TEST(Run, ComponentsSetInDivergentCodeFollowTheLaneLayout) {
  // On Hopper, lane 1 holds elements (0, 2) and (0, 3) first.
  const TestKernel kernel{
      "coopmat<uint, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> m[2];"
      "m[0] = m[1] = coopmat<uint, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(9);"
      "if (i < 2) m[i][i] = 5; coopMatStore(m[1], y, own, 16, 0);"};
  EXPECT_THAT(kernel.words(5), ElementsAre(9, 9, 9, 5, 9));
}

TEST(Run, CallbacksSeePrivateVariablesAndMayStore) {
  const TestKernel kernel{
      "base = 100; Wide m = Wide(3); coopMatPerElementNV(m, m, note, 7u);",
      "uint base; float note(const uint r, const uint c, const float v, const uint k) {"
      "if (c == 2) y[r] = base + r * k + uint(v); return v; }"};
  EXPECT_THAT(kernel.words(3), ElementsAre(103, 110, 117));
}

TEST(Run, AtomicsOnBuffersCountEveryInvocation) {
  TestKernel kernel{"atomicAdd(y[0], 1); atomicMax(y[1], gl_GlobalInvocationID.x);"};
  kernel.dispatch.groups = {5, 2, 1};
  kernel.dispatch.local_size = {40, 1, 1};  // which leaves a subgroup partly empty
  EXPECT_THAT(kernel.words(2), ElementsAre(400, 199));
}

TEST(Run, SaysWhichResultsMayNotBeTheDevices) {
  const TestKernel kernel{
      "float v = x[0];\nv = atan(exp(v));\nv = v * v + 1;\nif (v < 0) v = 1 / v;\n"
      "precise float w = float(x[1]) * 3 + 1;"};
  EXPECT_THAT(kernel.run().inexact, ElementsAre(StartsWith("OpExtInst Atan at k.comp:101"),
                                                StartsWith("OpFAdd at k.comp:102")));
}

TEST(Run, SaysWhenALaneLayoutIsAssumed) {
  TestKernel kernel{"Tile m = Tile(1); m[0] = 2;"};
  EXPECT_THAT(kernel.run().inexact, ElementsAre());
  kernel.dispatch.profile = "exact";
  EXPECT_THAT(kernel.run().inexact, ElementsAre(HasSubstr("lane layout")));
}

TEST(Run, NamesWhatItLacksBeforeAnythingRuns) {
  const TestKernel kernel{"y[9999] = 1;\nif (i > 64) y[0] = clock2x32ARB().x;",
                          "#extension GL_ARB_shader_clock : require"};
  EXPECT_THAT([&] { kernel.run(); },
              ThrowsMessage<Unsupported>(HasSubstr("OpReadClockKHR at k.comp:101")));
}

}  // namespace
}  // namespace coopref::spirv
