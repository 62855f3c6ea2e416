// Eigen's matrices and 16-bit floats in coopref's calls. Link with Eigen3::Eigen.
#pragma once

#include <Eigen/Core>

#include "coopref/gemm.h"

namespace coopref::inline v1 {

/// Eigen's 16-bit floats are components.
template <>
inline constexpr auto type_for<Eigen::half> = Type::f16;
template <>
inline constexpr auto type_for<Eigen::bfloat16> = Type::bf16;

/// A * B + C, for any matrices, maps or expressions.
template <Component D, class A, class B>
Eigen::MatrixX<D> gemm(const GemmOptions& options, const Eigen::DenseBase<A>& a,
                       const Eigen::DenseBase<B>& b, const std::optional<HostMatrix>& c = {}) {
  const std::vector<D> d = gemm<D>(options, HostMatrix(a.derived()), HostMatrix(b.derived()), c);
  using RowMajor = Eigen::Matrix<D, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Eigen::Map<const RowMajor>(d.data(), a.rows(), b.cols());
}

}  // namespace coopref::inline v1
