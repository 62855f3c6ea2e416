// Whole products of any size, summed as libraries sum them. See docs/reference/gemm.md.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "emulator/numeric/gemm_order.h"
#include "emulator/numeric/mul_add.h"
#include "emulator/numeric/product.h"
#include "emulator/numeric/scale.h"

namespace coopref {

/// Packed, row-major raw bits: a matrix, or with three extents a batch of them.
struct ArrayView {
  std::vector<std::size_t> shape;
  std::span<const std::uint8_t> bytes;
};

struct BlockScales {
  Scaling scaling;
  ArrayView a, b;  // M x K/size and K/size x N, rounded up
};

/// What is done with the finished product: see Epilogue.
struct EpilogueOperands {
  struct Addend {
    Type type;
    ArrayView array;
  };

  double alpha = 1, beta = 1;
  std::optional<Addend> c, bias;  // M x N, and 1 x N
};

/// A plain matrix among batches serves every product.
struct GemmOperands {
  MulAddTypes types;
  ArrayView a, b;
  std::optional<ArrayView> c;  // which the first chain starts from; zero if absent
  std::optional<BlockScales> scales;
  std::optional<EpilogueOperands> epilogue;
  std::optional<ArrayView> kept;  // if A is sparse: Product::kept, in A's shape
};

struct GemmSettings {
  GemmOrder order;
  std::optional<Type> result_type;  // by rounding to nearest even; the accumulator's if absent
  unsigned threads = 0;             // at most; 0 for all
};

/// Operands that are known to fit together.
class Gemm {
 public:
  /// Throws InvalidInput if they do not. The bytes must outlive the Gemm.
  explicit Gemm(GemmOperands operands);

  const GemmOperands& operands() const { return operands_; }
  const std::vector<std::size_t>& result_shape() const { return result_shape_; }
  std::size_t batch_size() const { return result_shape_.size() == 3 ? result_shape_[0] : 1; }

  /// One product of the batch, with no D.
  Product product(std::size_t index) const;
  std::optional<Epilogue> epilogue(std::size_t index) const;

  /// Throws InvalidInput if the settings make no sense for these operands.
  void check(const GemmSettings& settings) const;
  Bytes compute(const Summation& summation, const GemmSettings& settings = {}) const;
  /// Whether a NaN among the results has known bits. What a library's own additions and
  /// conversions make of one is not modelled.
  bool fixes_nan(const Summation& summation, const GemmSettings& settings) const;

 private:
  GemmOperands operands_;
  std::vector<std::size_t> result_shape_;
};

}  // namespace coopref
