// Stands in for a launch of your kernel, so that the example needs no GPU: it is a wmma kernel,
// run on the emulator.
#pragma once

#include <coopref/eigen.h>
#include <coopref/wmma.h>

using Halves = Eigen::Matrix<Eigen::half, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline std::vector<float> my_gemm(const Halves& host_a, const Halves& host_b) {
  namespace wmma = coopref::wmma;
  const auto m = host_a.rows(), n = host_b.cols(), k = host_a.cols();
  const coopref::Buffer<Eigen::half> a(std::span(host_a.data(), host_a.size()));
  const coopref::Buffer<Eigen::half> b(std::span(host_b.data(), host_b.size()));
  const coopref::Buffer<float> d(m * n);

  coopref::Emulator("sm90").run([&] {
    wmma::fragment<wmma::matrix_a, 16, 16, 16, Eigen::half, wmma::row_major> left;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, Eigen::half, wmma::row_major> right;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
    for (int row = 0; row < m; row += 16) {
      for (int column = 0; column < n; column += 16) {
        wmma::fill_fragment(sum, 0);
        for (int i = 0; i < k; i += 16) {
          wmma::load_matrix_sync(left, a + row * k + i, k);
          wmma::load_matrix_sync(right, b + i * n + column, n);
          wmma::mma_sync(sum, left, right, sum);
        }
        wmma::store_matrix_sync(d + row * n + column, sum, n, wmma::mem_row_major);
      }
    }
  });
  return d.read();
}
