// Sparse multiply-adds, for the devices that list them.
#pragma once

#include "conformance/generator/draft.h"

namespace coopref::generator {

/// The forms to choose among for a product into `c`: mostly the dense ones.
std::vector<const Form*> forms_for_product(Draft& draft, const MatrixType& c);

}  // namespace coopref::generator
