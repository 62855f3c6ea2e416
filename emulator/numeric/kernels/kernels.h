// The vector kernels. kernels.cpp compiles the -inl.h files beside it once for each instruction
// set, and Highway picks the best one at run time. All give the same bits.
#pragma once

#include <cstddef>

#include "emulator/numeric/product.h"

namespace coopref {

/// The most results that one call takes. Operands are decoded once for each call, which a larger
/// one spreads over more work, until what is decoded no longer stays in the caches.
inline constexpr std::size_t kernel_rows = 1024;
inline constexpr std::size_t kernel_columns = 512;

/// Needs the default floating-point environment.
void run_kernel(const Summation& summation, const Product& product);

}  // namespace coopref
