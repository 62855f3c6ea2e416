// How far a device may differ from the bits that the model computes.
#pragma once

#include "emulator/numeric/format.h"

namespace coopref {

struct Tolerance {
  float bound = 0;         // in a portable run, how far legal multiply-adds may move the value
  bool any_zero = false;   // a computed zero, whose sign a portable run leaves open
  bool any_nan = false;    // a computed NaN, whose bits no one promises
  bool undefined = false;  // never written, or computed from such a value

  bool none() const { return bound == 0 && !any_zero && !any_nan && !undefined; }
};

/// A byte of a stored element that has tolerance.
struct StoredTolerance {
  float bound = 0;
  bool any_zero = false, any_nan = false;
  Type type = Type::u8;
  std::uint8_t position = 0;  // of this byte in its element

  Tolerance tolerance() const { return {bound, any_zero, any_nan}; }
};

}  // namespace coopref
