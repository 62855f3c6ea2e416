// The D of a chain of wgmma instructions, while no other instruction looks at its registers.
#pragma once

#include "emulator/numeric/product.h"
#include "emulator/ptx/units/warp.h"

namespace coopref::ptx {

/// It stays a whole matrix, and collects the operands of the chain along K. So the vector kernels
/// get products that are large enough for their speed, and give the same bits.
class Accumulator {
 public:
  /// Null while it is free.
  const step::Wgmma* first = nullptr;

  /// Without `accumulates` it starts from zero, and the registers are not read.
  void open(std::span<Warp> warps, const step::Wgmma& step, bool accumulates);
  /// Reads the operands. `event` is that of the reads, if there are checks.
  void add(std::span<Warp> warps, const step::Wgmma& step, const std::optional<Event>& event);
  void close(std::span<Warp> warps);

 private:
  void read_shared(std::span<Warp> warps, const step::Wgmma& step, Use use,
                   const std::optional<Event>& event);
  void negate(const step::Wgmma& step, Use use);
  void flush();

  /// Absent if the chain is dense.
  Strided<std::uint8_t> kept() {
    return {first->metadata ? kept_.data() : nullptr, step::Wgmma::batch};
  }

  Bytes a_, b_, d_, kept_;
  std::uint32_t depth_ = 0;  // of a_ and b_
  bool has_sum_ = false;
  Taint taint_;
  std::vector<std::uint64_t> offsets_;
};

}  // namespace coopref::ptx
