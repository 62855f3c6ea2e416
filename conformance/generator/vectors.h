// Small networks of cooperative vectors, as in neural shading.
#pragma once

#include "conformance/generator/arrays.h"

namespace coopref::generator {

/// Whether the device has a product of vectors whose results the draft can predict.
bool offers_network(const Draft& draft);

/// Each invocation takes vectors through a few layers, and stores the last. This must come after
/// all other statements, since none may write the buffer of its matrices.
void emit_network(Draft& draft, Arrays& arrays);

}  // namespace coopref::generator
