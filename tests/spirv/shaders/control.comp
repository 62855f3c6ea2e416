#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_rotate : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
#include "prelude.glsl"

struct Pair { uint key; uint values[3]; };
shared Pair pairs[32];
shared uint totals[8];

uint collatz(uint n, inout Pair trace) {
  for (uint steps = 0;; ++steps) {
    if (n == 1) return steps;
    trace.values[n % 3] += steps;
    if (n % 2 == 0) {
      n /= 2;
      continue;
    }
    n = 3 * n + 1;
  }
}

void branches() {
  Pair trace = Pair(random() % 50 + 1, uint[](0, 0, 0));
  put(collatz(trace.key, trace));
  uint a = 1, b = 2;
  do {
    const uint old = a;  // optimised, this is a pair of phis that read each other
    a = b;
    b = old;
    switch (random() % 5) {
      case 0: a += 3;
      case 3: b *= 5; break;
      case 1: continue;
      default: a ^= b;
    }
    trace.key += a;
  } while (random() % 4 != 0);
  put(a); put(b);

  const uint i = gl_LocalInvocationIndex;
  pairs[i] = trace;
  if (i < 8) totals[i] = 100;
  barrier();
  const Pair other = pairs[31 - i];
  put(other.key); put(other.values[i % 3]);
  atomicAdd(totals[0], a); atomicMin(totals[1], b); atomicMax(totals[2], b); atomicAnd(totals[3], ~i);
  atomicOr(totals[4], a); atomicXor(totals[5], b); atomicCompSwap(totals[6], 100 + i, 7);
  atomicExchange(totals[7], 9);
  barrier();
  put(totals[i % 8]);
}

void subgroups() {
  const uint x = random(), lane = gl_SubgroupInvocationID;
  put(subgroupShuffle(x, x % gl_SubgroupSize)); put(subgroupShuffleXor(x, 5)); put(subgroupBroadcast(x, 2));
  const uint up = subgroupShuffleUp(x, 2), down = subgroupShuffleDown(x, 3);
  put(lane >= 2 ? up : 0); put(lane + 3 < gl_SubgroupSize ? down : 0);
  put(subgroupQuadBroadcast(x, 1)); put(subgroupQuadSwapDiagonal(x)); put(subgroupRotate(x, 3));
  put(subgroupClusteredRotate(x, 1, 4)); put(subgroupClusteredAdd(x, 4));
  put(gl_SubgroupEqMask.x); put(gl_SubgroupLtMask.x); put(gl_SubgroupGeMask.x); put(gl_SubgroupID);
  if (x % 3 != 0) {
    put(subgroupElect()); put(subgroupBroadcastFirst(x)); put(subgroupAll(x > 1 << 29));
    put(subgroupAny(x < 1 << 29)); put(subgroupAllEqual(x >> 31));
    const uvec4 ballot = subgroupBallot(x % 2 == 0 || subgroupElect());
    put(ballot.x); put(subgroupInverseBallot(ballot)); put(subgroupBallotBitExtract(ballot, 3));
    put(subgroupBallotBitCount(ballot)); put(subgroupBallotInclusiveBitCount(ballot));
    put(subgroupBallotExclusiveBitCount(ballot)); put(subgroupBallotFindLSB(ballot));
    put(subgroupBallotFindMSB(ballot));
    put(subgroupAdd(x)); put(subgroupInclusiveMul(x)); put(subgroupExclusiveMin(int(x)));
    put(subgroupExclusiveMax(int(x))); put(subgroupExclusiveAnd(x)); put(subgroupXor(x));
    put(subgroupAdd(small()) + 999); put(subgroupExclusiveMax(small()));
  } else {
    put(subgroupOr(x));
  }
  put(subgroupAdd(1));  // all lanes have met again
}

void main() {
  branches();
  subgroups();
}
