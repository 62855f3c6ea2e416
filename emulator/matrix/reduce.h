// OpCooperativeMatrixReduceNV.
#pragma once

#include <functional>

#include "emulator/matrix/context.h"
#include "emulator/matrix/matrix.h"

namespace coopref {

struct Combiner {
  /// What the caller knows of the function. The order of a reduction is the device's choice.
  enum class Algebra : std::uint8_t {
    order_free,  // commutative and associative
    float_sum,   // the same, where no partial sum rounds
    unknown,
  };

  std::function<Element(const Element&, const Element&)> combine;
  Algebra algebra = Algebra::unknown;
};

Matrix reduce(Context& context, const Matrix& x, const MatrixType& to, ReduceMask mask,
              const Combiner& combiner);

}  // namespace coopref
