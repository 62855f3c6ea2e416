// Small GLSL kernels for the executor's tests.
#pragma once

#include <cstring>

#include <gtest/gtest.h>

#include "coopref/shader.h"
#include "emulator/spirv/glsl.h"

namespace coopref::spirv {

/// 64 invocations, two buffers of 1024 words, and matrices of 16 x 16.
struct TestKernel {
  std::string body, declarations;
  Dispatch dispatch = {
      .profile = "sm90-vulkan",
      .buffers = {{.bindings = {{0, 0}}, .bytes = std::vector<std::uint8_t>(4096)},
                  {.bindings = {{0, 1}}, .bytes = std::vector<std::uint8_t>(4096)}}};

  /// The body starts on line 100 of k.comp.
  std::vector<std::uint32_t> compile(const std::vector<std::string>& defines = {}) const {
    const std::string source = R"(#version 460
      #pragma use_vulkan_memory_model
      #extension GL_KHR_cooperative_matrix : enable
      #extension GL_NV_cooperative_matrix2 : enable
      #extension GL_NV_cooperative_matrix_decode_vector : enable
      #extension GL_KHR_memory_scope_semantics : enable
      #extension GL_KHR_shader_subgroup_ballot : enable
      #extension GL_KHR_shader_subgroup_shuffle : enable
      #extension GL_EXT_shader_explicit_arithmetic_types : enable
      #extension GL_EXT_buffer_reference : enable
      #extension GL_EXT_spirv_intrinsics : enable
      #extension GL_EXT_bfloat16 : enable
      #extension GL_EXT_float_e4m3 : enable
      layout(local_size_x = 64, local_size_x_id = 99) in;
      layout(binding = 0) buffer In { uint x[]; };
      layout(binding = 1) coherent buffer Out { uint y[]; };
      #define Sum(scope) coopmat<float, scope, 16, 16, gl_MatrixUseAccumulator>
      #define Tile Sum(gl_ScopeSubgroup)
      #define Wide Sum(gl_ScopeWorkgroup)
      #define i gl_LocalInvocationIndex
      #define own (256 * gl_SubgroupID)
      )" + declarations + "\nvoid main() {\n#line 100\n" +
                               body + "\n}\n";
    return compile_glsl(source, {"k.comp", defines, {}, true});
  }
  DispatchResult run(const std::vector<std::string>& defines = {}) const {
    return run_shader(compile(defines), dispatch);
  }

  std::vector<std::uint32_t> words(std::size_t count) const { return words_of(compile(), count); }

  /// The first words of `y` after a run of the module. A run without checks takes other paths
  /// through the executor, and must leave the same bytes.
  std::vector<std::uint32_t> words_of(const std::vector<std::uint32_t>& module,
                                      std::size_t count) const {
    std::vector<std::uint32_t> all(count);
    const DispatchResult result = run_shader(module, dispatch);
    Dispatch unchecked = dispatch;
    unchecked.checks = false;
    EXPECT_EQ(run_shader(module, unchecked).buffers, result.buffers);
    std::memcpy(all.data(), result.buffers[1].data(), count * sizeof all[0]);
    return all;
  }
};

}  // namespace coopref::spirv
