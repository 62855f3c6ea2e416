// Some rows and columns of a product, copied out as a small product of their own.
#pragma once

#include <deque>
#include <vector>

#include "emulator/explain/values.h"

namespace coopref {

class Excerpt {
 public:
  using Indices = std::vector<std::size_t>;

  Excerpt(const Gemm& gemm, const Observed& observed, std::size_t batch, const Indices& rows,
          const Indices& columns);
  Excerpt(const Excerpt&) = delete;
  Excerpt(Excerpt&&) = default;

  /// At most `size` rows and columns, from all over the first product.
  static Excerpt spread(const Gemm& gemm, const Observed& observed, std::size_t size);
  /// As many of these elements as fit a tile of the vector kernels. There must be one.
  static Excerpt around(const Gemm& gemm, const Observed& observed,
                        const std::vector<Position>& elements);

  const Gemm& gemm() const { return *gemm_; }
  const Observed& observed() const { return observed_; }

 private:
  std::deque<Bytes> arrays_;
  std::optional<Gemm> gemm_;
  Observed observed_;
};

}  // namespace coopref
