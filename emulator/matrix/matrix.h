#pragma once

#include "emulator/matrix/element.h"
#include "emulator/profiles/matrix_type.h"

namespace coopref {

/// A cooperative matrix, whole: one value stands for the fragments of all invocations.
struct Matrix {
  MatrixType type;
  Elements elements;  // row by row

  /// A matrix of zeros.
  explicit Matrix(const MatrixType& of) : type(of), elements(of.component, of.size()) {}

  static Matrix filled(const MatrixType& type, const Element& value) {
    Matrix matrix(type);
    matrix.elements.fill(value);
    return matrix;
  }

  static Matrix undefined(const MatrixType& type) { return filled(type, Element::undefined()); }

  Element at(std::uint32_t row, std::uint32_t column) const {
    return elements[row * type.columns + column];
  }

  void set(std::uint32_t row, std::uint32_t column, const Element& value) {
    elements.set(row * type.columns + column, value);
  }
};

}  // namespace coopref
