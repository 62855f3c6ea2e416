// Each row of x over its root mean square, times a weight for each column. One subgroup takes a row.
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Input { float x[]; };
layout(binding = 1) readonly buffer Weights { float weight[]; };
layout(binding = 2) writeonly buffer Output { float y[]; };
layout(push_constant) uniform Shape { uint columns; float epsilon; };

void main() {
  const uint row = gl_WorkGroupID.x * columns, lane = gl_LocalInvocationID.x;

  float squares = 0;
  for (uint i = lane; i < columns; i += 32) squares += x[row + i] * x[row + i];
  const float scale = inversesqrt(subgroupAdd(squares) / float(columns) + epsilon);

  for (uint i = lane; i < columns; i += 32) y[row + i] = x[row + i] * scale * weight[i];
}
