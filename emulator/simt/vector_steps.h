// The steps for cooperative vectors. A vector is an array in registers, one for each component, so
// all else that it does needs only the scalar steps.
#pragma once

#include "emulator/matrix/vector_product.h"
#include "emulator/simt/scalar_steps.h"

namespace coopref::simt {

/// Adds an offset in bytes to a pointer to an array. Both must be aligned.
struct OffsetPointer {
  Register result, pointer;
  Scalar offset;
  VectorAccess access;
};

struct MultiplyVector {
  VectorProduct product;
  Register result, input;
  MemoryOperand at;  // the matrix
  Scalar stride;
  std::optional<MemoryOperand> bias;
};

/// Adds a vector, or the outer product of two, to memory. The step fills the pointer and the
/// operand of `atomic` for each element, and takes it.
struct AccumulateVector {
  Atomic atomic;
  Register start;
  VectorMatrix target;  // of one column for a vector
  Type component;       // of the vectors
  Register first;
  std::optional<Register> second;
};

}  // namespace coopref::simt
