// How atomics and reducing copies combine a value with the one in memory.
#pragma once

#include "emulator/matrix/scalar_function.h"
#include "emulator/memory/access.h"

namespace coopref::ptx {

// clang-format off
enum class Reduction : std::uint8_t {
  add, min, max, bit_and, bit_or, bit_xor, inc, dec, exchange, compare_exchange,
};
// clang-format on
constexpr auto names(Reduction) {
  return name_list("add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas");
}

class Update {
 public:
  /// Integers have the format s32 or u32, whatever their width.
  Update(Reduction reduction, ScalarType type);

  std::uint32_t size() const { return function_.to.width / 8; }
  bool replaces() const { return reduction_ >= Reduction::exchange; }
  Bits operator()(Storage storage, Bits old, Bits operand, Bits comparator = 0) const;

 private:
  Reduction reduction_;
  ScalarFunction function_;
};

}  // namespace coopref::ptx
