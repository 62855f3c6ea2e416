// Ways to make a matrix whose elements lie in a domain. Each asks in turn for its operands.
#pragma once

#include "conformance/generator/producers.h"

namespace coopref::generator {

/// Draws one way. Returns false, having emitted nothing, if that does not apply to the goal.
bool try_a_way(Draft& draft, Transfers& transfers, Producers& producers,
               const Producers::Goal& goal);

}  // namespace coopref::generator
