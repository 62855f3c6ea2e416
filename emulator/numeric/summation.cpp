#include "emulator/numeric/summation.h"

namespace coopref {

bool fixes_nan(const Summation& summation) {
  return !std::holds_alternative<ExactSum>(summation) &&
         !std::holds_alternative<RoundedSum>(summation);
}

}  // namespace coopref
