// Memory that nothing wrote, features that are not enabled, and what a program may get wrong
// without a crash.
#include "tests/vulkan/emulated.h"

namespace coopref::test {
namespace {

constexpr VkAccessFlags transfer_write = VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr const char* copy_words = "b[i] = a[i];";

TEST(Unwritten, AReadIsNamedWhenItsValueReachesABuffer) {
  expect_twins("uninitialized: .*reads bytes 252 to 255 of binding 0 \\(a\\), which nothing wrote",
               [](bool mended) {
                 Host h;
                 const TestBuffer x = h.device_buffer(64);
                 vkCmdFillBuffer(h.commands, x.handle, 0, mended ? 256 : 252, 1);
                 h.barrier(transfer, transfer_write, compute, shader_read);
                 h.dispatch(h.pipeline("copy", copy_words), x, h.device_buffer(64));
                 h.finish();
               });
}

TEST(Unwritten, ACopyHandsItOn) {
  expect_twins("bytes 8 to 255 of binding 0 \\(a\\), which nothing wrote", [](bool mended) {
    Host h;
    const TestBuffer x = h.device_buffer(64), y = h.device_buffer(64), out = h.buffer(Words(64));
    const Words fives(64, 5);
    vkCmdUpdateBuffer(h.commands, x.handle, 0, mended ? 256 : 8, fives.data());
    h.barrier(transfer, transfer_write, transfer, VK_ACCESS_TRANSFER_READ_BIT);
    const VkBufferCopy all{0, 0, 256};
    vkCmdCopyBuffer(h.commands, x.handle, y.handle, 1, &all);
    h.barrier(transfer, transfer_write, compute, shader_read);
    h.dispatch(h.pipeline("copy", copy_words), y, out);
    h.finish();
    REQUIRE(out.words[1] == 5);
  });
}

TEST(Unwritten, AValueThatIsDroppedIsNoFault) {
  expect_silence([] {
    Host h;
    h.dispatch(h.pipeline("masked", "uint x = a[i]; b[i] = p.first == 0 ? 1 : x;"),
               h.device_buffer(64), h.device_buffer(64));
    h.finish();
  });
}

TEST(Unwritten, OnlyTheFirstKernelIsBlamed) {
  drivers::Settings settings = hopper();
  settings.allowed = {"uninitialized@first.comp:1"};
  expect_silence(
      [] {
        Host h;
        const TestBuffer x = h.device_buffer(64), y = h.device_buffer(64);
        VkPipeline first = h.pipeline("first", "\n#line 1 \"first.comp\"\nb[i] = a[i];",
                                      "#extension GL_GOOGLE_cpp_style_line_directive : require");
        h.dispatch(first, x, y);
        h.barrier(compute, shader_write, compute, shader_read);
        h.dispatch(h.pipeline("second", copy_words), y, h.device_buffer(64));
        h.finish();
      },
      settings);
}

constexpr const char* with_matrices = R"(
  #extension GL_KHR_cooperative_matrix : require
  #extension GL_KHR_memory_scope_semantics : require
  #extension GL_EXT_shader_explicit_arithmetic_types : require
  #pragma use_vulkan_memory_model
)";

void expect_needs(const std::string& feature, const std::string& body,
                  const std::function<void(Enabling&)>& disable) {
  expect_twins("feature-not-enabled: the shader needs " + feature + ", which", [&](bool mended) {
    Host h(mended ? nullptr : disable);
    const TestBuffer x = h.buffer(Words(1024));
    h.dispatch(h.pipeline("user", body, with_matrices), x, x);
    h.finish();
  });
}

std::string store_matrix(const std::string& scope, int rows) {
  return fmt::format(
      "coopMatStore(coopmat<uint, gl_Scope{}, {}, 16, gl_MatrixUseAccumulator>(1), b, "
      "512 * gl_WorkGroupID.x, 16, gl_CooperativeMatrixLayoutRowMajor);",
      scope, rows);
}

TEST(Features, OneThatIsUsedButNotEnabledIsNamed) {
  expect_needs("shaderFloat16", "b[i] = uint(float16_t(i) * 2.0hf);",
               [](Enabling& e) { e.v12.shaderFloat16 = VK_FALSE; });
  expect_needs("vulkanMemoryModel", "b[i] = i;",
               [](Enabling& e) { e.v12.vulkanMemoryModel = VK_FALSE; });
}

TEST(Features, SoIsAnExtension) {
  expect_needs("VK_KHR_cooperative_matrix", store_matrix("Subgroup", 16), [](Enabling& e) {
    e.extensions.resize(2);
    e.robustness.pNext = nullptr;
  });
}

TEST(Features, SoAreThoseThatNoCapabilityStandsFor) {
  expect_needs("cooperativeMatrixFlexibleDimensions", store_matrix("Subgroup", 32),
               [](Enabling& e) { e.matrix2.cooperativeMatrixFlexibleDimensions = VK_FALSE; });
  expect_needs("cooperativeMatrixWorkgroupScope", store_matrix("Workgroup", 16),
               [](Enabling& e) { e.matrix2.cooperativeMatrixWorkgroupScope = VK_FALSE; });
}

TEST(Features, AShapeThatOnlyTheInstructionSetHasIsUnlisted) {
  const auto program = [](int rows) {
    Host h;
    const TestBuffer x = h.buffer(Words(1024));
    std::string body = store_matrix("Subgroup", rows);
    body.replace(body.find("uint"), 4, "int");
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size{
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, 32};
    h.dispatch(
        h.pipeline("user", body, with_matrices, [&](auto& info) { info.stage.pNext = &size; }), x,
        x);
    h.finish();
  };
  expect_exit(3, "unlisted-type", [&] { program(32); }, {.profile = "rdna3"});
  expect_silence([&] { program(16); }, {.profile = "rdna3"});
}

TEST(Features, OneThatIsNotOfferedCannotBeEnabled) {
  expect_exit(1, "vkCreateDevice fails: .* feature geometryShader.*== -8",
              [] { Host([](Enabling& e) { e.all.features.geometryShader = VK_TRUE; }); });
}

TEST(Robustness, APipelineMayTurnOffThatOfTheDevice) {
  expect_twins("out-of-bounds: .*reads bytes 252 to 255 of binding 0", [](bool mended) {
    Host h;
    const VkPipelineRobustnessCreateInfo own{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO,
        .storageBuffers = mended ? VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT
                                 : VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED};
    const TestBuffer x = h.buffer(Words(64, 9)), y = h.buffer(Words(64, 1));
    h.dispatch(h.pipeline("copy", copy_words, "", [&](auto& info) { info.pNext = &own; }),
               {x.handle, 0, 252}, y);
    h.finish();
    REQUIRE(y.words[62] == 9 && y.words[63] == 0);
  });
}

TEST(Failures, AnInvalidModuleGivesNoPipeline) {
  for (const std::size_t kept : {0, 3, 60}) {
    expect_exit(3, "invalid-module: invalid SPIR-V", [&] {
      Words code = Host::compile(copy_words);
      code.resize(kept);
      VkPipeline made{};
      REQUIRE(Host().try_pipeline(code, made) < 0 && !made);
    });
  }
}

TEST(Failures, AnUnknownStructureIsPassedOverWithAWarning) {
  const auto program = [] {
    Host h;
    const std::uint64_t unknown[] = {1'999'999'000, 0};
    const TestBuffer x = h.buffer(Words(64));
    h.dispatch(h.pipeline("p", "b[i] = i;", "", [&](auto& info) { info.pNext = unknown; }), x, x);
    h.finish();
    REQUIRE(x.words[5] == 5);
  };
  expect_exit(0, "warning: unknown-structure: .* type 1999999000", program);
  expect_exit(3, "unknown-structure", program, {.profile = "sm90-vulkan", .strict = true});
}

TEST(Failures, AnAllocationMayFail) {
  expect_exit(0, "vkAllocateMemory fails", [] {
    const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, 1ULL << 60};
    VkDeviceMemory memory{};
    REQUIRE(vkAllocateMemory(Host().device, &info, nullptr, &memory) ==
            VK_ERROR_OUT_OF_DEVICE_MEMORY);
  });
}

TEST(Failures, AShaderWithAnImageIsUnsupportedOnceItIsDispatched) {
  const auto program = [](bool dispatches) {
    Host h;
    const TestBuffer x = h.buffer(Words(64));
    VkPipeline painter = h.pipeline("painter", "imageStore(picture, ivec2(i), vec4(1));",
                                    "layout(binding = 2, rgba8) uniform image2D picture;");
    if (dispatches) h.dispatch(painter, x, x);
    REQUIRE(h.submit() == (dispatches ? VK_ERROR_DEVICE_LOST : VK_SUCCESS));
  };
  expect_exit(4, "unsupported: .*Image.*in kernel painter", [&] { program(true); });
  expect_exit(0, "^$", [&] { program(false); });
}

TEST(Failures, SoIsDrawing) {
  expect_exit(4, "unsupported: vkCmdDraw", [] { vkCmdDraw(Host().commands, 3, 1, 0, 0); });
}

TEST(Failures, ABreachThatCannotGoOnLosesTheDevice) {
  expect_exit(3, "fatal: out-of-bounds: .*lies in no buffer", [] {
    Host h;
    const TestBuffer x = h.buffer(Words(64));
    h.dispatch(h.pipeline("stray", "p.address.words[i] = i;"), x, x, {.address = 64});
    REQUIRE(h.submit() == VK_ERROR_DEVICE_LOST);
    REQUIRE(vkDeviceWaitIdle(h.device) == VK_ERROR_DEVICE_LOST);
  });
}

}  // namespace
}  // namespace coopref::test
