// The multiply-add that mma, wmma and wgmma share.
#pragma once

#include "emulator/numeric/product.h"

namespace coopref::ptx {

/// With `saturates`, the sum of an integer C and all products is clamped.
void multiply(const Summation& summation, const Product& product, bool saturates);

/// Whether instructions of this K in a row give the bits of one product of all their terms.
bool can_join_along_k(const Summation& summation, const MulAddTypes& types, std::uint32_t k,
                      bool saturates);

}  // namespace coopref::ptx
