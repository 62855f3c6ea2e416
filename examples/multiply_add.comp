// One multiply-add whose result differs from GPU to GPU. See docs/explanation/multiply-add.md.
#version 460
#pragma use_vulkan_memory_model
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer D { float d[]; };

#define Tile(type, use) coopmat<type, gl_ScopeSubgroup, 16, 16, use>

void main() {
  Tile(float16_t, gl_MatrixUseA) a = Tile(float16_t, gl_MatrixUseA)(1.75 / 4096);
  Tile(float16_t, gl_MatrixUseB) b = Tile(float16_t, gl_MatrixUseB)(1.0 / 8192);
  Tile(float, gl_MatrixUseAccumulator) c = Tile(float, gl_MatrixUseAccumulator)(1);
  coopMatStore(coopMatMulAdd(a, b, c), d, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
}
