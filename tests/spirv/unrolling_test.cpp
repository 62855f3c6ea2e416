// Unrolling changes neither bits nor messages. glslang keeps a loop's counter in a variable, so
// these kernels first go through the passes that put it in a phi.
#include <gmock/gmock.h>
#include <spirv-tools/optimizer.hpp>

#include "emulator/profiles/profile.h"
#include "emulator/spirv/pipeline.h"
#include "tests/spirv/kernel.h"

namespace coopref::spirv {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

class InPhis {
 public:
  explicit InPhis(const std::string& body, const std::string& declarations = "")
      : kernel_{body, declarations}, module_(optimised(kernel_.compile())) {}

  /// The loops that are left in the lowered code.
  int loops() const {
    const Profile profile = load_profile(kernel_.dispatch.profile);
    const Pipeline pipeline(module_, profile, kernel_.dispatch);
    const simt::Program& program = pipeline.code.program;
    int count = 0;
    for (std::uint32_t position = 0; position < program.code.size(); ++position) {
      const auto* jump = std::get_if<simt::Jump>(&program.code[position].step);
      count += jump && program.positions[jump->target] <= position;
    }
    return count;
  }

  std::vector<std::uint32_t> words(std::size_t count) const {
    return kernel_.words_of(module_.words(), count);
  }

 private:
  static std::vector<std::uint32_t> optimised(std::vector<std::uint32_t> words) {
    spvtools::Optimizer passes(SPV_ENV_VULKAN_1_3);
    passes.RegisterPass(spvtools::CreateSSARewritePass())
        .RegisterPass(spvtools::CreateBlockMergePass())
        .RegisterPass(spvtools::CreateSimplificationPass());
    EXPECT_TRUE(passes.Run(words.data(), words.size(), &words));
    return words;
  }

  TestKernel kernel_;
  Module module_;
};

TEST(Unrolling, NestedLoopsCarryValuesAndIndexVariables) {
  const InPhis kernel(R"(
    uint a = i, b = 1, table[2][3], r;
    for (r = 0; r < 2; ++r) {
      for (int c = 1; c < 6; c += 2) { const uint old = a; a = b; b += old; table[r][c / 2] = a + 100 * c; }
    }
    if (i == 2) { y[0] = table[0][0]; y[1] = table[1][2]; y[2] = b; y[3] = r; })");
  EXPECT_EQ(kernel.loops(), 0);
  EXPECT_THAT(kernel.words(4), ElementsAre(101, 518, 29, 2));  // Lucas's numbers
}

TEST(Unrolling, LanesSkipRoundsAndReturn) {
  const InPhis kernel(R"(
    uint sum = 0;
    for (uint k = 0; k < 3; ++k) {
      if (i == k) continue;
      if (i == k + 3) { y[i] = sum + 1000; return; }
      for (uint j = 0; j < i; ++j) sum += 1u << 3 * k;
    }
    y[i] = sum;)");
  EXPECT_EQ(kernel.loops(), 3);
  EXPECT_THAT(kernel.words(7), ElementsAre(0, 65, 2 * 9, 1000, 1004, 1000 + 5 * 9, 6 * 73));
}

TEST(Unrolling, LoopsThatLanesLeaveEarlyAndLongOnesStay) {
  const InPhis early("uint k; for (k = 0; k < 3; ++k) if (k == i) break; y[i] = k;");
  EXPECT_EQ(early.loops(), 1);
  EXPECT_THAT(early.words(5), ElementsAre(0, 1, 2, 3, 3));
  const InPhis long_one("uint sum = i; for (uint k = 0; k < 5000; ++k) sum += k; y[i] = sum;");
  EXPECT_EQ(long_one.loops(), 1);
  EXPECT_THAT(long_one.words(1), ElementsAre(4999 * 2500));
}

TEST(Unrolling, AProductOfTheCounterIsStillFused) {
  // In f32, 4097 * 4097 - 2^24 is 8193 only if the product is not rounded first.
  for (const std::string factor : {"float(k)", "vec2(1, 4097)[k - 4096]"}) {
    const InPhis kernel("for (uint k = 4096; k < 4098; ++k) y[i] = uint(abs(" + factor +
                        " * 4097.0 + (float(x[0]) - 16777216.0)));");
    EXPECT_EQ(kernel.loops(), 0);
    EXPECT_THAT(kernel.words(1), ElementsAre(8193)) << factor;
  }
}

TEST(Unrolling, AConstantStillRulesOutWhatItJoinsWithTheCounter) {
  // The executor lacks determinants.
  const InPhis kernel(
      "for (uint k = 0; k < 2; ++k) { const bool first = k == 0;"
      "y[i] += 1; if (never && first) y[i] = uint(determinant(mat2(x[0]))); }",
      "layout(constant_id = 0) const bool never = false;");
  EXPECT_EQ(kernel.loops(), 0);
  EXPECT_THAT(kernel.words(1), ElementsAre(2));
}

TEST(Unrolling, AnUndefinedBranchSparesTheElementsThatNoRoundWrites) {
  const auto reading = [](const std::string& element) {
    return InPhis(
        "uint unset[2], a[2] = {4, 5};"
        "if (unset[x[0]] < 9) for (uint k = 0; k < 2; ++k) if (k <= x[0]) a[k] = 1;"
        "y[i] = " +
        element + ";");
  };
  EXPECT_EQ(reading("a[1]").loops(), 0);
  EXPECT_THAT(reading("a[1]").words(1), ElementsAre(5));
  EXPECT_THAT([&] { reading("a[0]").words(1); },
              ThrowsMessage<UndefinedBehavior>(StartsWith("uninitialized")));
}

TEST(Unrolling, FaultsOfOneRoundAreNamed) {
  for (const auto& [body, rule] :
       {std::pair{"uint a[2]; for (uint k = 0; k < 3; ++k) a[k] = i; y[i] = a[0];",
                  "out-of-bounds"},
        {"uint a[256]; for (int k = 127; k < 129; ++k) a[int8_t(k)] = i; y[i] = a[127];",
         "out-of-bounds"},
        {"uint a[3]; for (uint k = 0; k < 2; ++k) a[k] = i; y[i] = a[2];", "uninitialized"},
        {"for (uint k = 0; k < 2; ++k) y[i] = 6 / (1 - k);", "integer-division"},
        {"for (uint k = 0; k < 2; ++k) if (k == gl_SubgroupID) barrier();", "divergent"}}) {
    const InPhis kernel(body);
    EXPECT_EQ(kernel.loops(), 0) << body;
    EXPECT_THAT([&] { kernel.words(1); },
                ThrowsMessage<UndefinedBehavior>(AllOf(StartsWith(rule), HasSubstr("k.comp:100"))))
        << body;
  }
}

}  // namespace
}  // namespace coopref::spirv
