// softmax(scale * Q * K^T) * V for one head of 64 channels, with the softmax taken online.
// One subgroup takes 16 queries, and the number of keys is a multiple of 16.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_NV_cooperative_matrix2 : require

layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Queries { float16_t q[]; };
layout(binding = 1) readonly buffer Keys { float16_t k[]; };
layout(binding = 2) readonly buffer Values { float16_t v[]; };
layout(binding = 3) writeonly buffer Output { float o[]; };
layout(push_constant) uniform Shape { uint keys; float scale; };

const uint channels = 64, tiles = channels / 16;
#define TileA coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA>
#define TileB coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB>
#define Tile coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>
const int by_rows = gl_CooperativeMatrixLayoutRowMajor;
const int by_columns = gl_CooperativeMatrixLayoutColumnMajor;

float larger(const in float x, const in float y) { return max(x, y); }
float sum(const in float x, const in float y) { return x + y; }
float each_larger(const in uint r, const in uint c, const in float x, const in float y) { return max(x, y); }
float each_exp(const in uint r, const in uint c, const in float x, const in float y) { return exp(x - y); }
float each_over(const in uint r, const in uint c, const in float x, const in float y) { return x / y; }

void main() {
  const uint first = gl_WorkGroupID.x * 16 * channels;
  // No profile says when a compiler fuses arithmetic on whole matrices, so `precise` forbids it.
  precise Tile total = Tile(0);
  Tile largest = Tile(-1e30), result[tiles];
  for (uint t = 0; t < tiles; ++t) result[t] = Tile(0);

  for (uint key = 0; key < keys; key += 16) {
    precise Tile scores = Tile(0);
    for (uint t = 0; t < tiles; ++t) {
      TileA queries;
      TileB transposed_keys;
      coopMatLoad(queries, q, first + 16 * t, channels, by_rows);
      coopMatLoad(transposed_keys, k, key * channels + 16 * t, channels, by_columns);
      scores = coopMatMulAdd(queries, transposed_keys, scores);
    }
    scores = scores * scale;

    Tile row_largest, new_largest, correction, weights, row_total;
    coopMatReduceNV(row_largest, scores, gl_CooperativeMatrixReduceRowNV, larger);
    coopMatPerElementNV(new_largest, largest, each_larger, row_largest);
    coopMatPerElementNV(correction, largest, each_exp, new_largest);
    coopMatPerElementNV(weights, scores, each_exp, new_largest);
    coopMatReduceNV(row_total, weights, gl_CooperativeMatrixReduceRowNV, sum);
    total = total * correction + row_total;
    largest = new_largest;

    for (uint t = 0; t < tiles; ++t) {
      TileB values;
      coopMatLoad(values, v, key * channels + 16 * t, channels, by_rows);
      result[t] = coopMatMulAdd(TileA(weights), values, result[t] * correction);
    }
  }

  for (uint t = 0; t < tiles; ++t) {
    Tile normalized;
    coopMatPerElementNV(normalized, result[t], each_over, total);
    coopMatStore(normalized, o, first + 16 * t, channels, by_rows);
  }
}
