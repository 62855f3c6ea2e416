#pragma once

#include <string_view>

#include "coopref/type.h"

namespace coopref {

/// A type by our name or by that of NumPy, ml_dtypes or PyTorch, in either case: "f16", "FP16",
/// "float16", "half", "float8_e4m3fn".
Type parse_type(std::string_view text);

}  // namespace coopref
