// A cooperative matrix as one subgroup holds it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "emulator/matrix/matrix.h"
#include "emulator/spirv/data_type.h"

namespace coopref::spirv {

/// Collective operations give a whole matrix, which registers and subgroups then share. When an
/// invocation changes a component, its subgroup goes on with its own lanes' components, until the
/// next collective operation joins them again.
struct MatrixValue {
  explicit MatrixValue(const DataType* of) : type(of) {}
  MatrixValue(const DataType* of, Matrix&& matrix) : type(of), whole(std::move(matrix)) {}

  const DataType* type;
  std::optional<Matrix> whole;
  std::vector<Element> components;  // lane by lane, where it is not whole
};
using SharedMatrix = std::shared_ptr<MatrixValue>;

inline SharedMatrix share(const DataType& type, Matrix&& matrix) {
  return std::make_shared<MatrixValue>(&type, std::move(matrix));
}

}  // namespace coopref::spirv
