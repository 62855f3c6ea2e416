// The features of statements on cooperative vectors.
#pragma once

#include "conformance/features.h"

namespace coopref {

Features vector_features(const Program& program, const Statement& statement);
/// All that those can be on a device. A product's types are the ones that it lists.
Features possible_vector_features(const VectorCapabilities& listed);

}  // namespace coopref
