// Modules that GLSL cannot spell, and how the executor must take them.
#include "emulator/spirv/assembly.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/spirv/kernel.h"

namespace coopref::spirv {
namespace {

/// 32 invocations. `%first` points to the first word of a buffer, and `%lane` is the index.
struct Assembly {
  std::string declarations, body, decorations;
  Dispatch dispatch = {
      .profile = "sm90-vulkan",
      .buffers = {{.bindings = {{0, 0}}, .bytes = std::vector<std::uint8_t>(8192)}}};

  std::vector<std::uint32_t> run() const {
    const std::string text = fmt::format(R"(
      OpCapability Shader  OpCapability VulkanMemoryModel  OpCapability CooperativeMatrixKHR
      OpCapability Int8  OpCapability Float16  OpCapability CooperativeMatrixConversionsNV
      OpExtension "SPV_KHR_cooperative_matrix"  OpExtension "SPV_NV_cooperative_matrix2"
      OpMemoryModel Logical Vulkan
      OpEntryPoint GLCompute %main "main" %buffer %index %shared
      OpExecutionMode %main LocalSize 32 1 1
      OpDecorate %words ArrayStride 4  OpDecorate %Block Block  OpMemberDecorate %Block 0 Offset 0
      OpDecorate %buffer DescriptorSet 0  OpDecorate %buffer Binding 0
      OpDecorate %index BuiltIn LocalInvocationIndex  {}
      %void = OpTypeVoid  %signature = OpTypeFunction %void  %bool = OpTypeBool
      %i8 = OpTypeInt 8 0  %i32 = OpTypeInt 32 0  %f16 = OpTypeFloat 16  %f32 = OpTypeFloat 32
      %c0 = OpConstant %i32 0  %c1 = OpConstant %i32 1  %c2 = OpConstant %i32 2
      %c3 = OpConstant %i32 3  %c8 = OpConstant %i32 8  %c16 = OpConstant %i32 16
      %words = OpTypeRuntimeArray %i32  %Block = OpTypeStruct %words  %pair = OpTypeArray %i32 %c2
      %to_block = OpTypePointer StorageBuffer %Block  %to_word = OpTypePointer StorageBuffer %i32
      %to_pair = OpTypePointer Workgroup %pair  %to_shared = OpTypePointer Workgroup %i32
      %to_input = OpTypePointer Input %i32  %buffer = OpVariable %to_block StorageBuffer
      %shared = OpVariable %to_pair Workgroup  %index = OpVariable %to_input Input  {}
      %main = OpFunction %void None %signature  %entry = OpLabel
      %first = OpAccessChain %to_word %buffer %c0 %c0  %lane = OpLoad %i32 %index
      %own = OpAccessChain %to_word %buffer %c0 %lane  {}
      OpReturn  OpFunctionEnd)",
                                         decorations, declarations, body);
    const auto bytes = run_shader(assemble(text, "k.spvasm"), dispatch).buffers[0];
    std::vector<std::uint32_t> words(bytes.size() / 4);
    std::memcpy(words.data(), bytes.data(), bytes.size());
    return words;
  }
};

auto breaks(const std::string& rule) {
  return testing::ThrowsMessage<UndefinedBehavior>(testing::StartsWith(rule + ": "));
}

TEST(Assembly, NoSignedWrapForbidsOnlySignedOverflow) {
  const auto successor = [](const char* number) {
    return Assembly{fmt::format("%n = OpConstant %i32 {}", number),
                    "%zero = OpLoad %i32 %own  %x = OpBitwiseOr %i32 %zero %n "
                    "%sum = OpIAdd %i32 %x %c1  OpStore %own %sum",
                    "OpDecorate %sum NoSignedWrap"}
        .run()[0];
  };
  EXPECT_THAT([&] { successor("0x7FFFFFFF"); }, breaks("integer-overflow"));
  EXPECT_EQ(successor("0xFFFFFFFF"), 0);
}

TEST(Assembly, SharedMemoryIsPrivateUnlessItSaysOtherwise) {
  const auto pass_on = [](const char* stored, const char* loaded) {
    return Assembly{"%on_shared = OpConstant %i32 0x108", fmt::format(R"(
      %word = OpAccessChain %to_shared %shared %c0  %writes = OpIEqual %bool %lane %c0
      OpSelectionMerge %meet None  OpBranchConditional %writes %write %meet
      %write = OpLabel  OpStore %word %c8 {}  OpBranch %meet
      %meet = OpLabel  OpControlBarrier %c2 %c2 %on_shared
      %seen = OpLoad %i32 %word {}  OpStore %own %seen)",
                                                                      stored, loaded)}
        .run()[31];
  };
  EXPECT_THAT([&] { pass_on("", ""); }, breaks("private-access"));
  EXPECT_EQ(pass_on("NonPrivatePointer|MakePointerAvailable %c2",
                    "NonPrivatePointer|MakePointerVisible %c2"),
            8);
}

TEST(Assembly, TheOperandsOfAMultiplyAddGiveSignlessTypesTheirSigns) {
  const auto multiply = [](const char* signs) {
    Assembly kernel{R"(
      %A = OpTypeCooperativeMatrixKHR %i8 %c3 %c16 %c16 %c0
      %B = OpTypeCooperativeMatrixKHR %i8 %c3 %c16 %c16 %c1
      %C = OpTypeCooperativeMatrixKHR %i32 %c3 %c16 %c16 %c2
      %ones = OpConstant %i8 0xFF  %two = OpConstant %i8 2  %a = OpConstantComposite %A %ones
      %b = OpConstantComposite %B %two  %c = OpConstantComposite %C %c3)",
                    fmt::format("%d = OpCooperativeMatrixMulAddKHR %C %a %b %c {} "
                                "OpCooperativeMatrixStoreKHR %first %d %c0 %c16",
                                signs)};
    kernel.dispatch.profile = "rdna3";
    kernel.dispatch.allowed = {"unlisted-feature"};  // the conversions, which it declares
    return static_cast<std::int32_t>(kernel.run()[255]);
  };
  EXPECT_EQ(multiply("MatrixASignedComponentsKHR|MatrixBSignedComponentsKHR|"
                     "MatrixCSignedComponentsKHR|MatrixResultSignedComponentsKHR"),
            16 * -1 * 2 + 3);
  EXPECT_THAT([&] { multiply(""); }, breaks("unlisted-type"));
}

TEST(Assembly, AStrideIsUnsigned) {
  const Assembly kernel{
      "%C = OpTypeCooperativeMatrixKHR %i32 %c3 %c16 %c8 %c2 "
      "%c = OpConstantComposite %C %c3  %stride = OpConstant %i8 128",
      "OpCooperativeMatrixStoreKHR %first %c %c0 %stride"};
  EXPECT_EQ(kernel.run()[15 * 128 + 7], 3);
}

TEST(Assembly, ATransposeMayChangeTheComponentType) {
  const Assembly kernel{
      "%C = OpTypeCooperativeMatrixKHR %f32 %c3 %c16 %c16 %c2 "
      "%B = OpTypeCooperativeMatrixKHR %f16 %c3 %c16 %c16 %c1 "
      "%x = OpConstant %f32 1.5  %c = OpConstantComposite %C %x",
      "%b = OpCooperativeMatrixTransposeNV %B %c "
      "OpCooperativeMatrixStoreKHR %first %b %c0 %c8"};
  EXPECT_EQ(kernel.run()[127], 0x3E003E00);
}

TEST(Assembly, AnInvalidModuleRunsIfThatIsAllowed) {
  // VUID-StandaloneSpirv-None-10684 forbids this stride, but older compilers emit it.
  Assembly kernel{"", "OpStore %own %c8", "OpDecorate %pair ArrayStride 4"};
  EXPECT_THROW(kernel.run(), InvalidInput);
  kernel.dispatch.allowed = {"invalid-module"};
  EXPECT_EQ(kernel.run()[0], 8);
}

TEST(Assembly, KeepsTheVersionAndTheNumbersOfADisassembly) {
  const auto words = assemble("; SPIR-V\n; Version: 1.3\n%40 = OpTypeVoid", "k.spvasm");
  EXPECT_EQ(words[1], 0x00010300);
  EXPECT_EQ(words.back(), 40);
}

}  // namespace
}  // namespace coopref::spirv
