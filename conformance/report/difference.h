// Where a device's outputs differ, seen as the matrix that was stored, and what that looks like.
#pragma once

#include "conformance/case_file.h"

namespace coopref {

struct Difference {
  struct Cell {
    Bits before, expected, actual;
    bool differs;
  };

  std::string subject;  // which store, or else which bytes
  Type type;
  std::uint32_t rows, columns;
  std::vector<std::optional<Cell>> cells;  // row by row; empty where nothing is stored
  std::vector<std::string> hints;
};

/// Shows the store with the most wrong elements. Nothing if the file holds no outputs that differ.
std::optional<Difference> find_difference(const CaseFile& file);

}  // namespace coopref
