// The compilers accept what the back ends write for a Hopper GPU. This needs no device.
#include <gmock/gmock.h>

#include "conformance/features.h"
#include "conformance/generator/generator.h"
#include "device_runners/cuda/capabilities.h"
#include "device_runners/cuda/compiler.h"
#include "device_runners/vulkan/float_controls.h"
#include "emulator/spirv/glsl.h"
#include "emulator/spirv/validate.h"
#include "tests/support/scale.h"

namespace coopref {
namespace {

using testing::HasSubstr;
using testing::IsSupersetOf;

/// Calls `compile` on those of the first cases that bring a feature not seen before, and on the
/// first `at_least` anyway.
Features compile_new_features(const DeviceInfo& device, const std::string& profile, int at_least,
                              const std::function<void(const Kernel&)>& compile) {
  const Generator generator(device.capabilities, load_profile(profile));
  Features seen;
  for (int index = 0; index < scaled(1000); ++index) {
    const Case test = generator.generate(1, index);
    const std::size_t known = seen.size();
    seen.merge(case_features(test, device.capabilities));
    if (seen.size() == known && index >= at_least) continue;
    EXPECT_NO_THROW(compile(lower(test, device))) << "case " << index;
  }
  return seen;
}

TEST(GlslBackEnd, GivesValidSpirv) {
  DeviceInfo device{
      {Api::vulkan}, "", "", load_profile("sm90-vulkan").capabilities, {{16, 32}, {16}, {16, 32}}};
  // What no driver at hand lists must compile too.
  device.capabilities.forms.push_back(
      {"vulkan", Scope::subgroup, {Type::e4m3, Type::e5m2, Type::f32}, {16, 16, 32}, true});
  device.capabilities.forms.push_back(
      {"vulkan", Scope::subgroup, {Type::s8, Type::u8, Type::s32}, {16, 16, 32}, true, true});
  const Features seen =
      compile_new_features(device, "sm90-vulkan", scaled(400), [](const Kernel& kernel) {
        spirv::validate_spirv(vulkan::compile_with_float_controls(kernel.source));
      });
  EXPECT_THAT(seen, IsSupersetOf({"op:load-tensor", "op:reduce", "scope:workgroup", "type:bf16"}));
}

TEST(GlslBackEnd, LeavesTheCompilerNoFreedom) {
  const MatrixType type{Type::f32, Scope::subgroup, 16, 16, Use::accumulator};
  const Expr zero = expr::u32(0), stride = expr::u32(16);
  Case test{.inputs = {Bytes(1024)}};
  test.program.arrays = {{Storage::buffer, Type::f32, 1, 256}};
  test.program.matrices = {{type}};
  test.program.body = {op::Load{{0}, {0}, zero, stride, MemoryLayout::row_major},
                       op::Arithmetic{{0}, Operator::multiply, {0}, {0}},
                       op::Barrier{Scope::subgroup, {Storage::buffer}},
                       op::Store{{0}, {0}, zero, stride, MemoryLayout::row_major}};
  const Kernel kernel = lower(test, {.id = {Api::vulkan}, .dialect = {.rounds_to_even = {32}}});
  EXPECT_THAT(kernel.source, HasSubstr("coherent buffer Buffer_a0"));
  EXPECT_THAT(kernel.source, HasSubstr("RoundingModeRTE"));
  EXPECT_EQ(kernel.subgroup_size, 32);

  constexpr std::uint32_t op_decorate = 3 << 16 | 71, no_contraction = 42;
  const std::vector<std::uint32_t> words = spirv::compile_glsl(kernel.source);
  int decorated = 0;
  for (std::size_t at = 5; at < words.size(); at += words[at] >> 16) {
    decorated += words[at] == op_decorate && words[at + 2] == no_contraction;
  }
  EXPECT_EQ(decorated, 1);
}

// The numbers are those of the SPIR-V specification, 3.6 and 3.31.
TEST(GlslBackEnd, SendsEachFloatControlInEachWidth) {
  constexpr std::uint32_t op_capability = 2 << 16 | 17, op_execution_mode = 4 << 16 | 16;
  constexpr std::uint32_t denorm_preserve = 4459, specials_preserve = 4461, rounding_rte = 4462;
  constexpr std::uint32_t capability_after_mode = 5;
  const Capabilities listed = load_profile("sm90-vulkan").capabilities;
  const Generator generator(listed, load_profile("sm90-vulkan"));
  const std::vector<std::uint32_t> choices[] = {{}, {16}, {32, 64}, {16, 64}, {16, 32, 64}};
  for (std::size_t i = 0; i < 25; ++i) {
    const Dialect dialect{choices[i % 5], choices[i / 5], choices[(i + i / 5) % 5]};
    std::multiset<std::pair<std::uint32_t, std::uint32_t>> wanted, sent;
    for (const auto width : dialect.preserves_specials) wanted.emplace(specials_preserve, width);
    for (const auto width : dialect.preserves_subnormals) wanted.emplace(denorm_preserve, width);
    for (const auto width : dialect.rounds_to_even) wanted.emplace(rounding_rte, width);

    const auto words = vulkan::compile_with_float_controls(
        lower(generator.generate(1, i), {{Api::vulkan}, "", "", listed, dialect}).source);
    std::set<std::uint32_t> capabilities;
    for (std::size_t at = 5; at < words.size(); at += words[at] >> 16) {
      if (words[at] == op_capability) capabilities.insert(words[at + 1]);
      if (words[at] == op_execution_mode) sent.emplace(words[at + 2], words[at + 3]);
    }
    EXPECT_EQ(sent, wanted) << "case " << i;
    for (const auto& [mode, width] : wanted)
      EXPECT_THAT(capabilities, testing::Contains(mode + capability_after_mode));
  }
}

TEST(CudaBackEnd, NvrtcCompilesEveryFeature) {
  const DeviceInfo device{.id = {Api::cuda}, .capabilities = cuda_capabilities(90)};
  const Features seen = compile_new_features(device, "sm90", scaled(40), [](const Kernel& kernel) {
    EXPECT_THAT(compile_cuda(kernel.source, 90), testing::StartsWith("\177ELF"));
  });
  EXPECT_THAT(seen, IsSupersetOf({"path:mma", "path:wmma", "op:load-tensor", "op:reduce"}));
}

TEST(CudaBackEnd, NvrtcCompilesEveryInstruction) {
  for (const std::uint32_t architecture : {80, 89, 90, 100, 120}) {
    const Capabilities listed = cuda_capabilities(architecture);
    Case test{.launch = {1, 4, 32}};
    Program& program = test.program;
    for (const Form& form : listed.forms) {
      if (!form.serves(test.launch) || (form.path == "mma" && form.scope == Scope::workgroup))
        continue;
      const auto first = static_cast<std::uint32_t>(program.matrices.size());
      for (const Use use : all_of<Use>()) program.matrices.push_back({form.operand(use)});
      program.body.emplace_back(
          op::MulAdd{{first + 2}, {first}, {first + 1}, {first + 2}, form.saturating, form.path});
    }
    const Kernel kernel = lower(test, {.id = {Api::cuda}, .capabilities = listed});
    EXPECT_NO_THROW(compile_cuda(kernel.source, architecture)) << "sm_" << architecture;
  }
}

TEST(CudaBackEnd, PicksTheInstructionThatTheProfileDoes) {
  const Capabilities device = cuda_capabilities(90), profile = load_profile("sm90").capabilities;
  for (const Form& form : device.forms) {
    for (const std::string& path : {form.path, std::string()}) {
      const MulAddRequest request{form.types, form.shape, form.scope, form.saturating, path};
      const Form* known = profile.find_form(request, {1, 4, 32});
      ASSERT_NE(known, nullptr) << format_as(request);
      EXPECT_EQ(format_as(*known), format_as(*device.find_form(request, {1, 4, 32})));
    }
  }
}

}  // namespace
}  // namespace coopref
