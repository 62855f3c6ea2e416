// Sums of products of whole matrices, in the type T. A workgroup has 128 invocations.
#version 460
#pragma use_vulkan_memory_model
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer In { T operands[]; };
layout(binding = 1) writeonly buffer Out { T results[]; };

#define Tile coopmat<T, gl_ScopeWorkgroup, 32, 32, gl_MatrixUseAccumulator>

Tile operand(uint k) {
  Tile x;
  coopMatLoad(x, operands, 1024 * k, 32, gl_CooperativeMatrixLayoutRowMajor);
  return x;
}

void main() {
  const Tile x = operand(0), y = operand(1), z = operand(2), w = operand(3);
  Tile r;
  switch (gl_WorkGroupID.x) {
    case 0: r = x * y + z; break;
    case 1: r = z + x * y; break;
    case 2: r = x * y - z; break;
    case 3: r = z - x * y; break;
    case 4: r = x * operands[5] + z; break;
    case 5: r = x * y + z * w; break;
    case 6: r = -(x * y) + z; break;
    case 7: r = x * y; r += z; break;
    default: r = (x + y) * z;
  }
  coopMatStore(r, results, 1024 * gl_WorkGroupID.x, 32, gl_CooperativeMatrixLayoutRowMajor);
}
