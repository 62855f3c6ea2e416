// What libraries do around a matrix unit: how they cut K, add the parts, and finish the result.
// See docs/reference/gemm.md.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "emulator/numeric/product.h"

namespace coopref {

/// How the parts of a split are added. The names are those of cuBLASLt's reduction schemes.
enum class SplitKReduction : std::uint8_t {
  compute_type,  // as they are
  output_type,   // each rounded to the result type first
  in_place,      // each to the result so far, which is then rounded to the result type
};
constexpr auto names(SplitKReduction) {
  return name_list("compute-type", "output-type", "in-place");
}

/// How f32 operands become tf32. The instruction itself ignores the low bits.
enum class Tf32Rounding : std::uint8_t { toward_zero, nearest_even, nearest_away };
constexpr auto names(Tf32Rounding) {
  return name_list("toward-zero", "nearest-even", "nearest-away");
}

/// How alpha * sum + beta * C is rounded. A bias is added after C.
enum class EpilogueRounding : std::uint8_t {
  fuse_alpha,   // fma(alpha, sum, beta * C), as in CUTLASS
  fuse_beta,    // fma(beta, C, alpha * sum), as in cuBLAS's kernel that adds the parts of a split
  round_first,  // the same, with alpha * sum rounded to the result type
};
constexpr auto names(EpilogueRounding) {
  return name_list("fuse-alpha", "fuse-beta", "round-first");
}

/// By default one chain of instructions runs from C through all of K. A library may instead cut K
/// into parts, whose results it adds in rising order in f32 (in f64 for f64). C then starts the
/// first chain, and the others start from zero. An absent enumerator stands for the first.
struct GemmOrder {
  std::optional<std::size_t> split_k_size;
  std::optional<std::size_t> promote_every;  // cuts each part of a split again
  /// A chain starts with what tiles of this length leave over, in instructions of its own.
  std::optional<std::size_t> leftover_first;
  std::optional<SplitKReduction> split_k_reduction;
  std::optional<Tf32Rounding> tf32_rounding;
  std::optional<EpilogueRounding> epilogue;

  bool operator==(const GemmOrder&) const = default;

  /// How many products a chain of this length takes before its whole tiles.
  std::size_t leftover(std::size_t length) const {
    return leftover_first && length > *leftover_first ? length % *leftover_first : 0;
  }
};

/// Makes the result alpha * (A * B) + beta * C + bias.
struct Epilogue {
  struct Addend {
    Type type = Type::f32;
    Strided<const std::uint8_t> array;  // may be absent

    double at(std::size_t row, std::size_t column) const {
      return array.data ? to_double(type, read_bits(array.at(row, column), array.size)) : 0;
    }
  };

  double alpha = 1, beta = 1;
  Addend c, bias;

  /// For the results from this one on.
  Epilogue from(std::size_t row, std::size_t column) const {
    return {alpha,
            beta,
            {c.type, c.array.from(row, column)},
            {bias.type, bias.array.from(row, column)}};
  }
};

/// A product whose operands are as the instructions get them.
class RoundedOperands {
 public:
  RoundedOperands(const Product& product, std::optional<Tf32Rounding> rounding);
  RoundedOperands(const RoundedOperands&) = delete;

  const Product& product() const { return product_; }

 private:
  std::vector<std::uint32_t> a_, b_;
  Product product_;
};

/// Computes one product on the calling thread. Its D has the result type.
void multiply(const Summation& summation, const Product& product, const GemmOrder& order,
              const std::optional<Epilogue>& epilogue, Type result_type);

}  // namespace coopref
