// D = A * B for row-major f16 matrices whose sizes are multiples of the tiles.
// A workgroup is one subgroup, which holds TILES x TILES accumulators.
//
//   coopref exec examples/tiled_gemm.comp --profile sm90-vulkan --groups 2,2 --push N=64,K=64 \
//       --bind 0=a.npy --bind 1=b.npy --bind 2=empty:f32:64x64 --save 2=d.npy
#version 460
#pragma use_vulkan_memory_model
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(local_size_x = 32, local_size_x_id = 0) in;
layout(constant_id = 1) const uint TILE = 16;
layout(constant_id = 2) const uint TILES = 2;

layout(binding = 0) readonly buffer A { float16_t a[]; };
layout(binding = 1) readonly buffer B { float16_t b[]; };
layout(binding = 2) writeonly buffer D { float d[]; };
layout(push_constant) uniform Sizes { uint N, K; };

#define Tile(type, use) coopmat<type, gl_ScopeSubgroup, TILE, TILE, use>
const int row_major = gl_CooperativeMatrixLayoutRowMajor;

void main() {
  const uvec2 corner = gl_WorkGroupID.xy * TILES * TILE;
  Tile(float, gl_MatrixUseAccumulator) sums[TILES][TILES];
  for (uint i = 0; i < TILES; ++i) {
    for (uint j = 0; j < TILES; ++j) sums[i][j] = Tile(float, gl_MatrixUseAccumulator)(0);
  }

  for (uint k = 0; k < K; k += TILE) {
    Tile(float16_t, gl_MatrixUseB) right[TILES];
    for (uint j = 0; j < TILES; ++j) {
      coopMatLoad(right[j], b, k * N + corner.x + j * TILE, N, row_major);
    }
    for (uint i = 0; i < TILES; ++i) {
      Tile(float16_t, gl_MatrixUseA) left;
      coopMatLoad(left, a, (corner.y + i * TILE) * K + k, K, row_major);
      for (uint j = 0; j < TILES; ++j) sums[i][j] = coopMatMulAdd(left, right[j], sums[i][j]);
    }
  }

  for (uint i = 0; i < TILES; ++i) {
    for (uint j = 0; j < TILES; ++j) {
      coopMatStore(sums[i][j], d, (corner.y + i * TILE) * N + corner.x + j * TILE, N, row_major);
    }
  }
}
