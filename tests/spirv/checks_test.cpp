// Each check has a faulty kernel that trips it, and a mended twin that does not.
#include <gmock/gmock.h>
#include <spirv-tools/libspirv.hpp>

#include "tests/spirv/kernel.h"

namespace coopref::spirv {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

struct Twins {
  const char *name, *rule;
  const char *faulty, *mended;  // what X stands for
  const char* body;
  const char* declarations = "";
  std::uint32_t groups = 1;
};

constexpr const char* shared = "shared uint s[512];";
constexpr const char* layout = R"(
  tensorLayoutNV<2> whole() { return setTensorLayoutDimensionNV(createTensorLayoutNV(2), 16, 16); })";
constexpr const char* decoders = R"(
  layout(buffer_reference, buffer_reference_align = 4) buffer Block { uint bits; };
  float one(const Block b, const uint at[2], const uint within[2]) { return b.bits + within[1]; }
  vec2 two(const Block b, const uint at[2], const uint within[2]) { return b.bits + vec2(0, X); })";

constexpr const char* protocol = R"(
  shared uint word, flag;
  layout(binding = 0) nonprivate buffer Weak { uint weak; };
  layout(binding = 0) subgroupcoherent buffer Narrow { uint narrow; };
  layout(binding = 0) workgroupcoherent buffer Broad { uint broad; };
  const int group = gl_ScopeWorkgroup, family = gl_ScopeQueueFamily;
  const int on_shared = gl_StorageSemanticsShared, on_buffers = gl_StorageSemanticsBuffer;
  const int acquire = gl_SemanticsAcquire, release = gl_SemanticsRelease;
  const int both = gl_SemanticsAcquireRelease;
  const int flush = both | gl_SemanticsMakeAvailable | gl_SemanticsMakeVisible;
  void start() { if (i == 0) flag = 0; barrier(); })";
constexpr const char* product = R"(
  Tile added_to(Tile c) {
    return coopMatMulAdd(coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA>(1),
                         coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB>(2), c);
  })";

// clang-format off
const Twins all_twins[] = {
  {"BufferRead", "out-of-bounds", "961", "960", "y[i] = x[i + X];"},
  {"BufferWriteBelow", "out-of-bounds", "1", "0", "y[int(i) - X] = 1;"},
  {"LocalArray", "out-of-bounds", "5", "4", "uint a[4] = {1, 2, 3, 4}; y[i] = a[i % X];"},
  {"InnerSharedArray", "out-of-bounds", "i + 1", "i", "t[0][X] = 1;", "shared uint t[2][64];"},
  {"VectorComponent", "out-of-bounds", "3", "2", "y[i] = uvec2(x[0], 1)[i % X];"},
  {"MatrixLoad", "out-of-bounds", "772", "768", "Tile m; coopMatLoad(m, x, X, 16, 0);"},
  {"MatrixStart", "misaligned", "2", "4", "Tile m; coopMatLoad(m, x, X, 16, 0);"},
  {"MatrixStride", "misaligned", "18", "20", "Tile m; coopMatLoad(m, x, 0, X, 0);"},
  {"AcrossSubgroups", "data-race", "", "barrier()", "s[i] = i; X; y[i] = s[i ^ 32];", shared},
  {"WriteAfterRead", "data-race", "subgroupBarrier()", "barrier()",
   "s[i] = i; barrier(); y[i] = s[i ^ 32]; X; s[i] = 0;", shared},
  {"BarrierForSharedOnly", "data-race", "", "memoryBarrierBuffer()",
   "y[i] = 1; X; barrier(); X; x[i] = y[i ^ 32];"},
  {"AcrossWorkgroups", "data-race", "i", "gl_GlobalInvocationID.x", "y[X] = gl_WorkGroupID.x;", "", 2},
  {"ReadBeforeAnotherWorkgroupWrites", "data-race", "64", "128",
   "y[gl_GlobalInvocationID.x] = gl_WorkGroupID.x == 0 ? y[i + X] : 1;", "", 2},
  {"AtomicAndPlain", "data-race", "y[0]", "atomicOr(y[0], 0)",
   "if (i < 32) atomicAdd(y[0], 1); else x[i] = X;"},
  {"LastWorkgroupWithoutFence", "data-race", "", "memoryBarrierBuffer()",
   "if (i > 0) return; y[1 + gl_WorkGroupID.x] = 1; X;"
   "if (atomicAdd(y[0], 1) == 1) { X; x[0] = y[1] + y[2]; }", "", 2},
  {"AcrossLanes", "data-race-in-subgroup", "", "subgroupBarrier()", "s[i] = i; X; y[i] = s[i ^ 1];", shared},
  {"MatrixThenLanes", "data-race-in-subgroup", "", "subgroupBarrier()",
   "coopMatStore(Tile(1), s, own, 16, 0); X; y[i] = s[own + i];", shared},
  {"NotCoherent", "private-access", "x", "y",
   "coopMatStore(Wide(1), X, 0, 16, 0); memoryBarrierBuffer(); barrier(); memoryBarrierBuffer();"
   "s[i] = X[i];", shared},
  {"AcquireWithoutRelease", "data-race", "", "memoryBarrier(group, on_shared, release)",
   "if (i == 0) word = 7; X; controlBarrier(group, group, on_shared, acquire); if (i == 32) y[0] = word;", protocol},
  {"OnlyTheReaderFences", "data-race", "32", "0",
   "if (i == 0) y[0] = 7; if (i == X) memoryBarrierBuffer(); barrier();"
   "if (i == 32) { memoryBarrierBuffer(); y[1] = y[0]; }"},
  {"FenceOfSubgroupScope", "data-race", "subgroupMemoryBarrierShared()", "memoryBarrierShared()",
   "if (i == 0) word = 7; X; controlBarrier(group, group, 0, 0); X; y[i] = word;", protocol},
  {"BarrierOfOtherLanes", "data-race-in-subgroup", "i >= 16", "i < 16",
   "if (i == 0) word = 7; if (X) subgroupBarrier(); if (i == 1) y[0] = word;", protocol},
  {"NotMadeAvailable", "data-race", "both", "flush",
   "if (i == 0) weak = 7; controlBarrier(group, group, on_buffers, X); if (i == 32) y[0] = weak;", protocol},
  {"ALoadNeedsNoAvailability", "data-race", "weak = 7", "y[0] = weak",
   "if (i == 0) X; controlBarrier(group, group, on_buffers, both); if (i == 32) weak = 8;", protocol},
  {"CoherentInTooSmallAScope", "data-race", "narrow", "broad",
   "if (i == 0) X = 7; controlBarrier(group, group, on_buffers, both); if (i == 32) y[0] = X;", protocol},
  {"FlagWithoutAcquire", "data-race", "0,0", "on_shared,acquire",
   "start(); if (i == 32) { word = 7; atomicStore(flag, 1u, group, on_shared, release); }"
   "if (i == 0) { while (atomicLoad(flag, group, X) == 0) {} y[0] = word; }", protocol},
  {"RelaxedCounter", "data-race", "0,0", "on_shared,both",
   "start(); if (i == 0) word = 7;"
   "if (i % 32 == 0 && atomicAdd(flag, 1u, group, X) == 1) y[0] = word;", protocol},
  {"LastWorkgroupOnlyAcquires", "data-race", "acquire", "both",
   "if (i > 0) return; y[1 + gl_WorkGroupID.x] = 1;"
   "if (atomicAdd(y[0], 1u, family, on_buffers, X) == 2) y[4] = y[1] + y[2] + y[3];", protocol, 3},
  {"StoresOfOneValue", "same-value-race", "32", "64", "if (i % X == 0) y[0] = 7;"},
  {"InPlaceButTransposed", "data-race-in-subgroup", "1", "0",
   "Tile c; coopMatLoad(c, x, own, 16, 0); coopMatStore(added_to(c), x, own, 16, X);", product},
  {"InPlaceOfAnotherValue", "data-race-in-subgroup", "Tile(1)", "c",
   "Tile c; coopMatLoad(c, x, own, 16, 0); coopMatStore(added_to(X), x, own, 16, 0);", product},
  {"InPlaceByTwoSubgroups", "data-race", "0", "own",
   "Tile c; coopMatLoad(c, x, X, 16, 0); coopMatStore(added_to(c), x, X, 16, 0);", product},
  {"StoreOfBlocks", "store-block", "2", "1",
   "coopMatStoreTensorNV(Wide(1), y, 0, setTensorLayoutBlockSizeNV(whole(), X, 1));", layout},
  {"HalfOfAPackedPair", "uninitialized", "0x1FFFF", "0xFFFF",
   "vec2 pair; pair.x = 1.5; y[i] = packHalf2x16(pair) & X;"},
  {"AroundAnInsertedField", "uninitialized", "15", "16",
   "uint v; y[i] = bitfieldInsert(v, i, 16, 16) >> X;"},
  {"BitsThroughSharedMemory", "uninitialized", "0x1FF", "0xFF",
   "uint v; s[i] = v << 8 | i; barrier(); y[i] = s[i ^ 32] & X;", shared},
  {"ReversedClamp", "uninitialized", "1", "2", "y[i] = floatBitsToUint(clamp(5.0, x[0] + 2.0, x[0] + X));"},
  {"NegativeModulo", "uninitialized", "rest", "(n < 0 ? 5 : rest)",
   "int n = int(i) - 7, rest = n % 3; y[i] = X;"},
  {"LanesAtAMatrixCopy", "divergent", "16", "32", "Tile m = Tile(1), n = Tile(x[0]); if (i < X) m = n;"
   "coopMatStore(m, y, own, 16, 0);"},
  {"FlagThatNoOneSets", "deadlock", "64", "32",
   "start(); if (i == X) atomicStore(flag, 1u, group, 0, 0);"
   "if (i == 0) while (atomicLoad(flag, group, 0, 0) == 0) {}", protocol},
  {"CodeThatAConstantRulesOut", "unlisted-type", "true", "false",
   "if (taken) coopMatStore(coopmat<float, gl_ScopeSubgroup, 8, 16, gl_MatrixUseAccumulator>(1), y, own, 16, 0);",
   "layout(constant_id = 0) const bool taken = X;"},
  {"ShortStride", "overlapping-store", "8", "16", "coopMatStore(Wide(1), y, 0, X, 0);"},
  {"LocalVariable", "uninitialized", "63", "64", "uint v; if (i < X) v = 1; y[i] = v + 1;"},
  {"SharedMemory", "uninitialized", "i + 1", "i", "s[i] = 1; barrier(); y[i] = s[X];", shared},
  {"Index", "uninitialized", "v", "i", "uint v; y[X] = 1;"},
  {"BranchTaken", "uninitialized", "r", "1", "uint v, r = 0; if (v == 0) r = 1; y[i] = X;"},
  {"BranchSkipped", "uninitialized", "r", "1", "uint v, r = 0; if (v != 0) r = 1; y[i] = X;"},
  {"StoreUnderBranch", "uninitialized", "v == 0", "v == 0 && i > 64", "uint v; if (X) y[i] = 1;"},
  {"InactiveLane", "uninitialized", "1", "2", "if (i % 2 == 0) y[i] = subgroupShuffleXor(i, X);"},
  {"WideShift", "uninitialized", "i", "i % 32", "y[i] = 1u << X;"},
  {"UnwrittenRowOfAProduct", "uninitialized", "17", "16",
   "if (i < 8) s[i] = 0; barrier();"
   "coopmat<float16_t, gl_ScopeWorkgroup, 16, 16, gl_MatrixUseA> a; coopMatLoad(a, s, 0, 8, 0);"
   "Wide d = coopMatMulAdd(a, coopmat<float16_t, gl_ScopeWorkgroup, 16, 16, gl_MatrixUseB>(1), Wide(0));"
   "coopMatStore(d, s, 256, 16, 0); barrier(); if (i < X) y[i] = s[256 + i];", shared},
  {"LanesAtAMatrix", "divergent", "16", "32", "if (i < X) coopMatStore(Tile(1), y, 0, 16, 0);"},
  {"SubgroupsAtABarrier", "divergent", "32", "64", "if (i < X) barrier();"},
  {"SubgroupsAtTwoBarriers", "divergent", "32", "64", "if (i < X) barrier(); else barrier();"},
  {"SubgroupsAtAWideMatrix", "divergent", "Wide", "Tile", "if (i < 32) { X m; coopMatLoad(m, x, 0, 16, 0); }"},
  {"Pointer", "non-uniform", "4 * i", "own", "Tile m; coopMatLoad(m, x, X, 16, 0);"},
  {"PointerAcrossSubgroups", "non-uniform", "Wide", "Tile", "X m; coopMatLoad(m, x, own, 16, 0);"},
  {"Scalar", "non-uniform", "i", "i / 32", "Tile m = Tile(X);"},
  {"BroadcastLane", "non-uniform", "i % 32", "i / 32", "y[i] = subgroupBroadcast(i, X);"},
  {"Shape", "unlisted-type", "8", "16", "coopmat<float, gl_ScopeSubgroup, X, 16, gl_MatrixUseAccumulator> m; m[0] = 1;"},
  {"SharedBudget", "invalid-launch", "12289", "12288", "t[i] = 1;", "shared uint t[X];"},
  {"Component", "component-index", "8", "7", "Tile m = Tile(1); m[X + x[0]] = 2;"},
  {"Division", "integer-division", "i", "(i + 1)", "y[i] = 5 / X;"},
  {"Conversion", "float-to-integer", "uint", "int", "y[i] = X(-1.0 - i);"},
  {"LayoutStride", "layout-stride", "0", "16", "tensorLayoutNV<2> t = setTensorLayoutStrideNV(whole(), X, 1);", layout},
  {"TensorCoordinate", "tensor-coordinate", "1", "0",
   "Wide m; coopMatLoadTensorNV(m, x, 0, sliceTensorLayoutNV(whole(), X, 16, 0, 16));", layout},
  {"EndlessLoop", "step-limit", "2", "1", "for (uint k = 0; k != 7; k += X) {}"},
};
// clang-format on

class Check : public testing::TestWithParam<Twins> {};

TEST_P(Check, TripsOnTheFaultyKernelOnly) {
  const Twins& twins = GetParam();
  TestKernel kernel{twins.body, twins.declarations};
  kernel.dispatch.groups[0] = twins.groups;
  kernel.dispatch.max_steps = 10'000;
  EXPECT_THAT([&] { kernel.run({std::string("X=") + twins.faulty}); },
              ThrowsMessage<UndefinedBehavior>(StartsWith(std::string(twins.rule) + ": ")));
  EXPECT_NO_THROW(kernel.run({std::string("X=") + twins.mended}));
}

INSTANTIATE_TEST_SUITE_P(All, Check, testing::ValuesIn(all_twins),
                         [](const auto& each) { return each.param.name; });

TEST(Check, DecodersMustBeOfferedAndAgree) {
  TestKernel kernel{
      "tensorLayoutNV<2> t = setTensorLayoutBlockSizeNV(createTensorLayoutNV(2), 1, 2); Wide m;"
      "coopMatLoadTensorNV(m, x, 0, setTensorLayoutDimensionNV(t, 16, 16), one, two);",
      decoders};
  EXPECT_THAT([&] { kernel.run({"X=1"}); },
              ThrowsMessage<UndefinedBehavior>(StartsWith("unlisted-feature: ")));
  kernel.dispatch.profile = "exact";
  EXPECT_THAT([&] { kernel.run({"X=2"}); },
              ThrowsMessage<UndefinedBehavior>(StartsWith("decoder-mismatch: ")));
  EXPECT_NO_THROW(kernel.run({"X=1"}));
}

TEST(Check, AddressesAreAlignedAndBoundedEvenIfRobust) {
  TestKernel kernel{"y[i] = p.v[i];",
                    "layout(buffer_reference, buffer_reference_align = 4) buffer P { uint v[]; };"
                    "layout(push_constant) uniform Push { P p; };"};
  kernel.dispatch.buffers[0].name = "A";
  kernel.dispatch.robust = true;
  const auto run_at = [&](const char* address) {
    kernel.dispatch.push_values["p"] = address;
    kernel.run();
  };
  EXPECT_THAT([&] { run_at("@A+2"); },
              ThrowsMessage<UndefinedBehavior>(StartsWith("misaligned: ")));
  EXPECT_THAT([&] { run_at("@A+3844"); },
              ThrowsMessage<UndefinedBehavior>(StartsWith("out-of-bounds: ")));
  EXPECT_THAT([&] { run_at("0"); }, ThrowsMessage<UndefinedBehavior>(HasSubstr("in no buffer")));
  EXPECT_NO_THROW(run_at("@A+3840"));
}

TEST(Check, UnreachableMustNotBeReached) {
  const auto run_with = [](const std::string& terminator) {
    std::vector<std::uint32_t> words;
    spvtools::SpirvTools(SPV_ENV_VULKAN_1_3)
        .Assemble(R"(
        OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid %signature = OpTypeFunction %void
        %main = OpFunction %void None %signature %entry = OpLabel )" +
                      terminator + " OpFunctionEnd",
                  &words);
    run_shader(words, {.profile = "exact"});
  };
  EXPECT_THAT([&] { run_with("OpUnreachable"); },
              ThrowsMessage<UndefinedBehavior>(StartsWith("unreachable: ")));
  EXPECT_NO_THROW(run_with("OpReturn"));
}

TEST(Check, AMessageGivesInstructionLineAndInvocation) {
  const TestKernel kernel{"\ny[i] = x[i == 37 ? 1024 : 0];"};
  EXPECT_THAT([&] { kernel.run(); },
              ThrowsMessage<UndefinedBehavior>(testing::StrEq(
                  "out-of-bounds: OpLoad at k.comp:101 (workgroup 0, subgroup 1, lane 5): reads "
                  "bytes 4096 to 4099 of binding 0 (x), which has 4096")));
}

TEST(Check, RobustReadsGiveZero) {
  TestKernel kernel{"y[i] = x[1023 + i] + 1;"};
  kernel.dispatch.buffers[0].bytes.assign(4096, 1);
  kernel.dispatch.robust = true;
  EXPECT_THAT(kernel.words(3), ElementsAre(0x01010102, 1, 1));
}

TEST(Check, BreachesCanBeAllowedByLineListedOrIgnored) {
  TestKernel kernel{"uint a = x[2000];\nuint b = x[3000];\ny[i] = 1 / a;"};
  kernel.dispatch.keep_going = true;
  kernel.dispatch.allowed = {"out-of-bounds@k.comp:100", "uninitialized"};
  EXPECT_THAT(kernel.run().errors,
              ElementsAre(AllOf(StartsWith("out-of-bounds"), HasSubstr(":101")),
                          StartsWith("integer-division")));
  kernel.dispatch.checks = false;
  EXPECT_THAT(kernel.run().errors, ElementsAre());
  kernel.dispatch.allowed = {"divergent"};
  EXPECT_THROW(kernel.run(), InvalidInput);
}

TEST(Check, AllowingRacesWithinASubgroupHidesNoOther) {
  TestKernel kernel{"if (i < X) y[0] = i;"};
  kernel.dispatch.allowed = {"data-race-in-subgroup"};
  EXPECT_NO_THROW(kernel.run({"X=32"}));
  EXPECT_THAT([&] { kernel.run({"X=33"}); },
              ThrowsMessage<UndefinedBehavior>(StartsWith("data-race: ")));
}

TEST(Check, StoresOfOneValueAreAllowedAloneOrWithOtherRaces) {
  const auto errors = [](const char* allowed, const char* lanes, const char* value) {
    TestKernel kernel{"if (LANES) y[0] = VALUE;"};
    kernel.dispatch.allowed = {allowed};
    kernel.dispatch.keep_going = true;
    return kernel.run({std::string("LANES=") + lanes, std::string("VALUE=") + value}).errors;
  };
  for (const char* allowed : {"same-value-race", "data-race", "data-race@k.comp:100"})
    EXPECT_THAT(errors(allowed, "i % 32 == 0", "7"), ElementsAre());
  EXPECT_THAT(errors("data-race-in-subgroup", "i < 32", "7"), ElementsAre());
  EXPECT_THAT(errors("data-race-in-subgroup", "i < 33", "7"),
              ElementsAre(StartsWith("same-value-race: ")));
  EXPECT_THAT(errors("same-value-race", "i % 32 == 0", "i"),
              ElementsAre(StartsWith("data-race: ")));
}

TEST(Check, WithoutTheVulkanMemoryModelAMemoryBarrierNeedsNoAcquire) {
  const auto run_with = [](const std::string& fence) {
    const std::string source = R"(#version 460
      layout(local_size_x = 64) in;
      layout(binding = 1) coherent buffer Out { uint word, copy; };
      void main() {
        if (gl_LocalInvocationIndex == 0) word = 7;
        FENCE; barrier();
        if (gl_LocalInvocationIndex == 32) copy = word;
      })";
    run_shader(compile_glsl(source, {.defines = {"FENCE=" + fence}}), TestKernel{}.dispatch);
  };
  EXPECT_THAT([&] { run_with(""); }, ThrowsMessage<UndefinedBehavior>(StartsWith("data-race: ")));
  EXPECT_NO_THROW(run_with("memoryBarrierBuffer()"));
}

TEST(Check, AnUndefinedValueNamesWhereItArose) {
  const TestKernel from_memory{"uint v = s[i];\ns[64 + i] = v * 3;\ny[i] = s[64 + i];", shared};
  EXPECT_THAT([&] { from_memory.run(); }, ThrowsMessage<UndefinedBehavior>(AllOf(
                                              StartsWith("uninitialized: OpStore at k.comp:102"),
                                              HasSubstr("OpLoad at k.comp:100"))));
  const TestKernel from_variable{"uint sum;\ny[i] = sum + 1;"};
  EXPECT_THAT([&] { from_variable.run(); },
              ThrowsMessage<UndefinedBehavior>(HasSubstr("OpVariable sum")));
}

TEST(Check, AllowingAnUndefinedValueChangesNoResult) {
  TestKernel kernel{
      "Tile c; coopMatLoad(c, x, 0, 16, 0); coopMatStore(added_to(c) * 0.5, y, own, 16, 0);",
      product};
  kernel.dispatch.buffers[0].undefined = true;
  EXPECT_THROW(kernel.run(), UndefinedBehavior);
  kernel.dispatch.allowed = {"uninitialized"};
  EXPECT_THAT(kernel.words(512), testing::Each(std::bit_cast<std::uint32_t>(16 * 1 * 2 * 0.5F)));
}

TEST(Check, AShapeThatNeedsFlexibleDimensionsOnlyWarns) {
  const TestKernel kernel{
      "coopMatStore(coopmat<float, gl_ScopeSubgroup, X, 16, gl_MatrixUseAccumulator>(1), y, 2 * "
      "own, 16, 0);"};
  EXPECT_THAT(kernel.run({"X=32"}).warnings, ElementsAre(HasSubstr("10163")));
  EXPECT_THAT(kernel.run({"X=16"}).warnings, ElementsAre());
}

TEST(Check, AConstantKeepsItsNameWhenItGetsASecond) {
  TestKernel kernel{"y[i] = DEPTH;",
                    "layout(constant_id = 0) const uint K = 1; const uint DEPTH = K;"};
  kernel.dispatch.constants = {{"K", "7"}};
  EXPECT_THAT(kernel.words(1), ElementsAre(7));
}

TEST(Check, TheFirstErrorIsTheSameOnAnyNumberOfThreads) {
  // The first faulty workgroup is also the slowest to get there.
  TestKernel kernel{
      "uint g = gl_WorkGroupID.x; for (uint k = 0; k < (g == 2 ? 20000 : 0); ++k) {}"
      "if (g >= 2) y[5000 + g] = 1;"};
  kernel.dispatch.groups[0] = 16;
  for (const std::uint32_t threads : {1, 4}) {
    kernel.dispatch.threads = threads;
    EXPECT_THAT([&] { kernel.run(); },
                ThrowsMessage<UndefinedBehavior>(HasSubstr("(workgroup 2, subgroup 0, lane 0)")));
  }
}

TEST(Check, FindsWhereFiniteValuesBecomeInfinite) {
  TestKernel kernel{
      "float big = uintBitsToFloat(0x7F800000 + x[0]) + 1;\n"
      "float16_t h = float16_t(2000.0 * i);\n"
      "Tile m = Tile(3e38) * (2.0 + x[0]);"};
  kernel.dispatch.find_non_finite = true;
  // Subgroup 0 stays below the largest f16, and runs first.
  EXPECT_THAT(kernel.run().first_non_finite.value(),
              StartsWith("OpMatrixTimesScalar at k.comp:102"));
  kernel.body.resize(kernel.body.rfind('\n'));
  EXPECT_THAT(kernel.run().first_non_finite.value(),
              StartsWith("OpFConvert at k.comp:101 (workgroup 0, subgroup 1, lane 1)"));
}

}  // namespace
}  // namespace coopref::spirv
