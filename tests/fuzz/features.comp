// A seed for the fuzzer, with what generated cases and the other test shaders have little of.
#version 460
#pragma use_vulkan_memory_model
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(local_size_x = 32, local_size_x_id = 0) in;
layout(constant_id = 1) const uint N = 4;
layout(constant_id = 2) const bool wide = true;
layout(constant_id = 3) const float scale = 0.5;
const uvec2 sizes = uvec2(N + 1, wide ? 16 : N / 2).yx;
const uint rows_of_tile = 4 * N;
const int64_t far = int64_t(N) << 33;

#define Tile coopmat<float, gl_ScopeSubgroup, rows_of_tile, 16, gl_MatrixUseAccumulator>

struct Pair { uint keys[N]; mat2 turn; };
layout(buffer_reference) buffer Link;
layout(buffer_reference) buffer Link { Link next; uint value; };
layout(binding = 0) buffer Data { uint count; Link head; mat3 frame; float values[]; };
layout(binding = 1) uniform Table { uvec4 rows[4]; };
shared Pair pairs[sizes.y];
uint calls[N];

uint bump(inout uint counter) { return counter += uint(far >> 32); }

void main() {
  const uint i = gl_LocalInvocationIndex;
  Tile ones = Tile(1.0);
  Pair own;
  for (uint k = 0; k < N; ++k) own.keys[k] = calls[k] = rows[k % 4][i % 4];
  own.turn = mat2(frame) * scale;
  if (i < sizes.y) pairs[i].turn = own.turn;
  barrier();
  atomicAdd(count, bump(calls[i % N]) + uint(pairs[0].turn[1].y) + values.length());
  Tile tiles[2];
  tiles[0] = ones;
  tiles[1] = ones * scale;
  tiles[i % 2][i % ones.length()] = 2;
  coopMatStore(tiles[0] + tiles[1], values, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
  if (uint64_t(head) != 0) (head + i).next.value = 1;
}
