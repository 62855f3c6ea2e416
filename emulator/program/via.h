// The instructions that CUDA's back end is asked to use. See docs/reference/instructions.md.
#pragma once

#include "emulator/support/names.h"

namespace coopref {

/// Like a ConstantKind, it changes no result. A back end passes over those that do not apply.
enum class Via : std::uint8_t {
  // Loads and stores: between a buffer and a tile in shared memory,
  cp_async_4,
  cp_async_8,
  cp_async_16,
  cp_async_cg,
  bulk,
  tma,
  // the order within that tile,
  swizzle_32,
  swizzle_64,
  swizzle_128,
  // and ldmatrix or stmatrix, between shared memory and registers.
  matrix_x1,
  matrix_x2,
  matrix_x4,
  // wgmma
  a_shared,
  a_transposed,
  a_swizzle_32,
  a_swizzle_64,
  a_swizzle_128,
  b_transposed,
  b_swizzle_32,
  b_swizzle_64,
  b_swizzle_128,
  wide,
  chained,
  // wmma
  mma_h,
  // Sparse products
  selector_1,
  selector_2,
  selector_3,
  unordered,
};
constexpr auto names(Via) {
  return name_list("cp-async-4", "cp-async-8", "cp-async-16", "cp-async-cg", "bulk", "tma",
                   "swizzle-32", "swizzle-64", "swizzle-128", "matrix-x1", "matrix-x2", "matrix-x4",
                   "a-shared", "a-transposed", "a-swizzle-32", "a-swizzle-64", "a-swizzle-128",
                   "b-transposed", "b-swizzle-32", "b-swizzle-64", "b-swizzle-128", "wide",
                   "chained", "mma-h", "selector-1", "selector-2", "selector-3", "unordered");
}

}  // namespace coopref
