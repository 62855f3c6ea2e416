// The prelude's types for a load or a store that goes by way of shared memory.
#pragma once

#include "device_runners/cuda/selection.h"

namespace coopref {

struct RouteText {
  std::string structs;   // that wrap its instructions
  std::string function;  // takes the matrix, what the access covers, and if tiled the scratch
};

/// The structs' names begin with `name`. `rank` is that of a tensor access.
RouteText route_text(const Route& route, std::string_view name, Type component, std::uint32_t rank);

}  // namespace coopref
