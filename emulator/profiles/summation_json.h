// A summation rule in a profile. The keys are the members of summation.h:
//
//   {"family": "exact"}                      also for integers
//   {"family": "exact", "block": 1}          a chain of fused multiply-adds
//   {"family": "rounded", "block": 8, "flush_subnormals": true}
//   {"family": "aligned", "block": 16, "fraction_bits": 25, "exponent_floor": -133,
//    "rounding": "toward-zero"}
//   {"family": "aligned", "block": 32, "fraction_bits": 13, "rounding": "toward-zero",
//    "result_fraction_bits": 13}
//   {"family": "widened", "block": 16, "fraction_bits": 25, "exponent_floor": -21,
//    "rounding": "nearest-even"}             the keys describe the f16 rule underneath
//   {"family": "cdna3", "block": 16, "split_even_odd": true}
//   {"family": "rdna3"}
//   {"family": "rdna4", "group": 2, "steps": [0, 8, 4, 12]}
#pragma once

#include "emulator/numeric/summation.h"
#include "emulator/support/json.h"

namespace coopref {

Summation read_summation(JsonReader json);
Json to_json(const Summation& summation);

}  // namespace coopref
