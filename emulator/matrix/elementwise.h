// Operations that make each element of the result from one element of each operand.
#pragma once

#include <functional>

#include "emulator/matrix/matrix.h"
#include "emulator/matrix/scalar.h"

namespace coopref {

/// Add, subtract, multiply or divide.
Matrix apply(Context& context, Operator op, const Matrix& x, const Matrix& y);
Matrix negate(Context& context, const Matrix& x);
Matrix scale(Context& context, const Matrix& x, const Element& factor);

/// Changes the component type, or the use to or from an accumulator, or both.
Matrix convert(Context& context, const Matrix& x, const MatrixType& to, bool saturate = false);
/// The same bits as another integer type of their width.
Matrix bitcast(Context& context, const Matrix& x, Type to);
/// From an accumulator to an A or B matrix. Each element is converted to that one's component.
Matrix transpose(Context& context, const Matrix& x, const MatrixType& to, bool saturate = false);

using PerElementFunction = std::function<Element(std::uint32_t row, std::uint32_t column)>;
Matrix per_element(Context& context, const MatrixType& type, const PerElementFunction& function);

}  // namespace coopref
