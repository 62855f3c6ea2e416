// Which products a compiler can fuse with the sums that take them.
#pragma once

#include <functional>
#include <unordered_map>

#include "emulator/spirv/module.h"

namespace coopref::spirv {

struct Contractions {
  struct Sum {
    Id product;
    std::size_t operand;  // of the sum, that is the product
    bool negated;
  };
  struct Product {
    bool is_needed;      // by itself too, so it must still be computed
    bool outlives_them;  // its factors may change before the sum, if they are variables
  };

  std::unordered_map<Id, Sum> sums;
  std::unordered_map<Id, Product> products;
};

/// A product is fused if nothing but sums takes it, perhaps through negations and local variables.
/// A sum of two such products fuses its first. So NVIDIA's Vulkan compiler was seen to do.
/// `may_fuse` is asked of products, quotients, logarithms and sums.
Contractions find_contractions(const Module& module,
                               const std::function<bool(const Instruction&)>& may_fuse);

}  // namespace coopref::spirv
