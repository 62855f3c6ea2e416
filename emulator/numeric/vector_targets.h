// The instruction sets for which Highway compiles kernels. Include it before any of its headers.
#pragma once

// Tiles and rows are arrays of vectors, which must therefore have a fixed size. Of the others, the
// targets left out here would add compile time and nothing that the kernels use.
#define HWY_DISABLED_TARGETS                                                                    \
  (HWY_ALL_SVE | HWY_RVV | HWY_NEON_BF16 | HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | \
   HWY_AVX3_SPR | HWY_AVX10_2)
