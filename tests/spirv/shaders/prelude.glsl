// For the shaders that are compared with a Vulkan driver: each invocation puts out a row of words.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_basic : require

layout(local_size_x = 32) in;
layout(binding = 0) buffer Results { uint results[]; };

uint count = 0;
void put(uint x) { results[gl_GlobalInvocationID.x * 256 + count++] = x; }
void put(int x) { put(uint(x)); }
void put(bool x) { put(uint(x)); }
void put(float x) { put(isnan(x) ? 1u : floatBitsToUint(x)); }
void put(uint64_t x) { put(uint(x)); put(uint(x >> 32)); }
void put(vec2 x) { put(x.x); put(x.y); }
void put(vec3 x) { put(x.xy); put(x.z); }
void put(vec4 x) { put(x.xy); put(x.zw); }

uint state = gl_GlobalInvocationID.x * 2654435761u + 1;
uint random() {
  state = state * 747796405u + 2891336453u;
  const uint word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
  return (word >> 22) ^ word;
}
// Sums and products of a few of these are exact, however they are ordered or fused.
float small() { return float(int(random() % 64) - 32) / 4 + 0.125; }
float any_normal() { return uintBitsToFloat((random() & 0x83FFFFFFu) | 0x3E000000u); }
