// Joins a run of mma instructions into few products, since the vector kernels are slow on one tile.
#pragma once

#include "emulator/ptx/lowering/builder.h"

namespace coopref::ptx {

/// One mma or wmma.mma.
struct TileProduct {
  simt::Site site;
  const Summation* summation;
  MulAddTypes types;
  Fragment d, a, b, c;
  bool saturates;
};

/// Emits steps that have the effect of these, one after another.
void emit_products(Builder& b, std::span<const TileProduct> run);

}  // namespace coopref::ptx
