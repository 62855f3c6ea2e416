// Whole products with a GPU's bits, as `coopref gemm` computes them. See docs/reference/gemm.md.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "coopref/error.h"
#include "coopref/number.h"

namespace coopref::core {

template <class Range>
concept Contiguous = requires(const Range& range) { std::span(range); };

template <class Matrix>
concept EigenLike = requires(const Matrix& matrix) { matrix.eval()(matrix.rows(), matrix.cols()); };

}  // namespace coopref::core

namespace coopref::inline v1 {

/// A packed, row-major copy of a matrix, or with three extents of a batch of them.
struct HostMatrix {
  Type type = Type::u8;             // of the elements
  std::vector<std::size_t> shape;   // the outermost extent first
  std::vector<std::uint8_t> bytes;  // little-endian

  /// Empty, for its members to be set.
  HostMatrix() = default;

  /// From a span, a vector or an array.
  template <core::Contiguous Range>
  HostMatrix(const Range& elements, std::vector<std::size_t> extents) : shape(std::move(extents)) {
    const std::span all(elements);
    using T = typename decltype(all)::value_type;
    static_assert(Component<T>, "the elements have no known format; see coopref::type_for");
    type = type_for<T>;
    const auto* first = reinterpret_cast<const std::uint8_t*>(all.data());
    bytes.assign(first, first + all.size_bytes());
  }
  /// A matrix from the same.
  template <core::Contiguous Range>
  HostMatrix(const Range& elements, std::integral auto rows, std::integral auto columns)
      : HostMatrix(elements, {static_cast<std::size_t>(rows), static_cast<std::size_t>(columns)}) {}

  /// From an Eigen matrix, map or expression, in either order.
  template <core::EigenLike Matrix>
  HostMatrix(const Matrix& matrix) {
    const auto& evaluated = matrix.eval();
    std::vector<typename Matrix::Scalar> elements;
    elements.reserve(matrix.size());
    for (std::ptrdiff_t row = 0; row < matrix.rows(); ++row) {
      for (std::ptrdiff_t column = 0; column < matrix.cols(); ++column) {
        elements.push_back(evaluated(row, column));
      }
    }
    *this = HostMatrix(elements, matrix.rows(), matrix.cols());
  }

  /// For a column-major K x N matrix, write HostMatrix(elements, n, k).transposed().
  HostMatrix transposed() const;
};

/// The fields mean what the flags of `coopref gemm` mean.
struct GemmOptions {
  std::string profile{};  // a name or a file; WithinGemmBound needs none
  /// Of A, B and the accumulator, as in "tf32,tf32,f32". Unsigned elements are then raw bits. By
  /// default those of the elements; without C the accumulator is f32, f64 or s32.
  std::optional<std::string> types{};
  std::optional<std::string> path{};                 // the instruction, such as "mma" or "wgmma"
  std::optional<std::uint32_t> instruction_k{};      // its K
  std::optional<std::size_t> split_k_size{};         // parts of K that are summed apart
  std::optional<std::size_t> promote_every{};        // the same, within each part
  std::optional<std::string> scaling{};              // of block scales, as in "ue8m0/32"
  std::optional<HostMatrix> a_scales{}, b_scales{};  // bytes: M x K/size and K/size x N
  unsigned threads = 0;                              // at most; 0 for all cores
  std::optional<std::size_t> leftover_first{};       // a tile of K, whose remainder goes first
  std::optional<std::string> split_k_reduction{};    // "compute-type", "output-type" or "in-place"
  std::optional<std::string> tf32_rounding{};  // "toward-zero", "nearest-even" or "nearest-away"
  /// With any of these four, the result is alpha * (A * B) + beta * C + bias. C is then added
  /// after the product, and may have the result's type.
  std::optional<double> alpha{}, beta{};
  std::optional<HostMatrix> bias{};  // N elements, which every row gets
  std::optional<std::string>
      epilogue{};  // how it rounds: "fuse-alpha", "fuse-beta" or "round-first"
  /// By the sparse instruction. A has its full size, and zeros in half of each group along K.
  bool sparse = false;
};

}  // namespace coopref::inline v1

namespace coopref::core {

/// `result` is the type of the caller's elements; by default the accumulator's.
HostMatrix gemm(const GemmOptions& options, const HostMatrix& a, const HostMatrix& b,
                const std::optional<HostMatrix>& c, std::optional<Type> result);

// What is wrong with `got`, or nothing. It has the expected shape, or is flat.
std::optional<std::string> bits_mismatch(const HostMatrix& got, const HostMatrix& expected);
std::optional<std::string> gemm_mismatch(const HostMatrix& got, const GemmOptions& options,
                                         const HostMatrix& a, const HostMatrix& b,
                                         const std::optional<HostMatrix>& c);
std::optional<std::string> bound_mismatch(const HostMatrix& got, const GemmOptions& options,
                                          const HostMatrix& a, const HostMatrix& b,
                                          const std::optional<HostMatrix>& c);

/// The bytes of A, B and C.
std::array<std::vector<std::uint8_t>, 3> hard_operands(std::array<Type, 3> types, std::uint32_t m,
                                                       std::uint32_t n, std::uint32_t k,
                                                       std::uint64_t seed);
std::string list_nonzero(std::string_view name, const HostMatrix& matrix);

template <Component T>
std::vector<T> elements_of(std::span<const std::uint8_t> bytes) {
  std::vector<T> elements(bytes.size() / sizeof(T));
  if (!bytes.empty()) std::memcpy(static_cast<void*>(elements.data()), bytes.data(), bytes.size());
  return elements;
}

}  // namespace coopref::core

namespace coopref::inline v1 {

/// A * B + C, row by row. If D is not the accumulator's type, the result is rounded to it.
///     auto d = gemm<float>({.profile = "sm90"}, {a, m, k}, {b, k, n});
template <Component D>
std::vector<D> gemm(const GemmOptions& options, const HostMatrix& a, const HostMatrix& b,
                    const std::optional<HostMatrix>& c = {}) {
  return core::elements_of<D>(core::gemm(options, a, b, c, type_for<D>).bytes);
}

}  // namespace coopref::inline v1
