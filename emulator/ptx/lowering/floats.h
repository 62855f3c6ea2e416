// Computing with floats as an instruction's modifiers ask.
#pragma once

#include "emulator/ptx/lowering/instructions.h"
#include "emulator/ptx/lowering/rounding.h"

namespace coopref::ptx {

/// One element's format, and how its results are made.
struct Floats {
  ScalarType type;
  Direction direction = Direction::nearest;

  /// Takes .ftz.
  static Floats of(Line& in, const Suffix& suffix);

  Value number(const Value& like, double value) const {
    return like.like(from_double(type.format, value));
  }
  Value operator()(ScalarOp op, const Value& x, const Value& y = {}, const Value& z = {}) const;
  Value test(ScalarOp op, const Value& x, const Value& y = {}) const;
  /// Without touching a NaN.
  Value magnitude(const Value& x) const { return x & (x.mask() >> 1); }
  Value negated(const Value& x) const { return x ^ x.like(format_of(type.format).sign_bit()); }

  /// What .sat and .relu make of a result.
  Value limited(const Line& in, const Value& x) const;
};

/// Takes .rn, .rz, .rm or .rp.
std::optional<Direction> take_direction(Line& in);

/// Writes the product, and keeps its factors if ptxas would fuse it with the sums that take it.
void write_product(Line& in, const Suffix& type, const Floats& floats, const Value& x,
                   const Value& y);

/// div.approx and div.full
void divide_approximately(Line& in, const Suffix& type);

}  // namespace coopref::ptx
