// The softmax of each row of x. One subgroup takes a row.
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Input { float x[]; };
layout(binding = 1) writeonly buffer Output { float y[]; };
layout(push_constant) uniform Shape { uint columns; };

void main() {
  const uint row = gl_WorkGroupID.x * columns, lane = gl_LocalInvocationID.x;

  float largest = x[row];
  for (uint i = lane; i < columns; i += 32) largest = max(largest, x[row + i]);
  largest = subgroupMax(largest);

  float sum = 0;
  for (uint i = lane; i < columns; i += 32) sum += exp(x[row + i] - largest);
  sum = subgroupAdd(sum);

  for (uint i = lane; i < columns; i += 32) y[row + i] = exp(x[row + i] - largest) / sum;
}
