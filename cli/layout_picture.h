// A lane layout drawn over its matrix: each element shows the slot that holds it.
#pragma once

#include "emulator/matrix/fragment.h"

namespace coopref::cli {

std::string layout_table(const MatrixType& type, const LaneLayout& layout);
std::string layout_svg(const MatrixType& type, const LaneLayout& layout);

}  // namespace coopref::cli
