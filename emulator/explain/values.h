// One product's operands as plain numbers, for arithmetic about it.
#pragma once

#include <vector>

#include "emulator/numeric/gemm.h"

namespace coopref {

/// What a device gave for a Gemm.
struct Observed {
  Type type;
  std::span<const std::uint8_t> bytes;  // in the Gemm's result shape
};

struct Position {
  std::size_t batch = 0, row = 0, column = 0;
  bool operator==(const Position&) const = default;
};

struct Operand {
  double value;  // times its block scale
  double power;  // 2^e(x) times that of its scale, or 0 for a zero; a subnormal is less than this
  double spread = 0;  // how much larger in magnitude it is, if a library rounds it up to tf32
};

Operand a_at(const Product& product, std::size_t row, std::size_t k);
Operand b_at(const Product& product, std::size_t k, std::size_t column);
/// False for an element that a sparse A passes over.
inline bool takes_part(const Product& product, std::size_t row, std::size_t k) {
  return !product.kept.data || *product.kept.at(row, k) != 0;
}
double c_at(const Product& product, std::size_t row, std::size_t column);

/// 2^e(x), or 0 for a zero, an infinity or a NaN.
double power_of(Type type, double value);

}  // namespace coopref
