// Reverses 64 numbers through shared memory. Without -D MENDED it lacks its barrier.
//
//   coopref exec examples/missing_barrier.comp --profile sm90-vulkan --bind 0=zeros:u32:64
#version 460

layout(local_size_x = 64) in;
layout(binding = 0) buffer Numbers { uint numbers[]; };
shared uint staged[64];

void main() {
  const uint i = gl_LocalInvocationIndex;
  staged[i] = numbers[i];
#ifdef MENDED
  barrier();
#endif
  numbers[i] = staged[63 - i];
}
