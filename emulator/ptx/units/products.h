// The multiply-add that mma, wmma and wgmma share.
#pragma once

#include "emulator/numeric/product.h"

namespace coopref::ptx {

/// With `saturates`, the sum of an integer C and all products is clamped.
void multiply(const Summation& summation, const Product& product, bool saturates);

}  // namespace coopref::ptx
