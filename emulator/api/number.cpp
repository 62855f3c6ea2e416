#include "coopref/number.h"

#include <cmath>

#include "emulator/numeric/format.h"

namespace coopref::core {

static_assert(std::ranges::all_of(all_of<Type>(),
                                  [](Type type) { return is_integer(type) != is_float(type); }),
              "the floats come before the integers");

Bits encode(Type type, double value) {
  if (is_float(type)) return from_double(type, value);
  const double within = std::fmin(std::fmax(value, lowest_value(type)), highest_value(type));
  return static_cast<Bits>(static_cast<std::int64_t>(within)) & format_of(type).mask();
}

double decode(Type type, Bits bits) { return to_double(type, bits & format_of(type).mask()); }

}  // namespace coopref::core
