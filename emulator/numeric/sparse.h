// Products with a sparse A, which keeps half of each group of neighbours along K. A unit sums the
// kept products as it sums a dense product of half the length. See docs/explanation/arithmetic.md.
#pragma once

#include <span>

#include "emulator/numeric/product.h"

namespace coopref {

/// The elements in a group: 2:4, but 1:2 for tf32, and for 4-bit types two of four pairs
/// (PTX ISA, "Sparse matrix storage").
std::uint32_t group_length(Type a);

/// Sets a group's bytes of `Product::kept`. A group has four quarters, of which these two are kept.
void keep_quarters(std::span<std::uint8_t> group, std::uint32_t first, std::uint32_t second);

/// `Product::kept` for an A whose other elements are zeros. A group that has too few other values
/// keeps its first zeros too. Throws InvalidInput if it has too many.
Bytes kept_elements(Type type, std::span<const std::uint8_t> a, std::size_t columns);

/// What `multiply` does with a product that has `kept`.
void multiply_sparse(const Summation& summation, const Product& product);

}  // namespace coopref
