// Between NumPy's dtypes and coopref's types.
#pragma once

#include <optional>

#include "coopref/type.h"
#include "emulator/support/npy.h"

namespace coopref::cli {

/// NumPy's letter for the type. Unsigned integers hold the bits of the types that it lacks.
char kind_of(Type type);

/// The type that the dtype names, if it names one.
std::optional<Type> type_of(const NpyArray& array);

/// The unsigned type as wide as the elements, or the widest.
Type raw_type_of(const NpyArray& array);

}  // namespace coopref::cli
