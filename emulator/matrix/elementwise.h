// Operations that make each element of the result from one element of each operand.
#pragma once

#include <functional>

#include "emulator/matrix/matrix.h"
#include "emulator/matrix/scalar.h"
#include "emulator/matrix/typing.h"

namespace coopref {

template <class Make>
Matrix matrix_of(Context& context, const MatrixType& type, Make make) {
  context.begin_collective();
  Matrix result(type);
  for (std::size_t i = 0; i < type.size(); ++i) result.elements.set(i, make(i));
  return result;
}

/// Add, subtract, multiply or divide.
inline Matrix apply(Context& context, Operator op, const Matrix& x, const Matrix& y) {
  context.enforce(check_same_type(x.type, y.type));
  context.enforce(check_arithmetic(x.type.component));
  return matrix_of(context, x.type, [&](std::size_t i) {
    return apply(context, op, x.type.component, x.elements[i], y.elements[i]);
  });
}

inline Matrix negate(Context& context, const Matrix& x) {
  context.enforce(check_arithmetic(x.type.component));
  return matrix_of(context, x.type,
                   [&](std::size_t i) { return negate(context, x.type.component, x.elements[i]); });
}

inline Matrix scale(Context& context, const Matrix& x, const Element& factor) {
  context.enforce(check_arithmetic(x.type.component));
  return matrix_of(context, x.type, [&](std::size_t i) {
    return apply(context, Operator::multiply, x.type.component, x.elements[i], factor);
  });
}

/// Changes the component type, or the use to or from an accumulator, or both.
inline Matrix convert(Context& context, const Matrix& x, const MatrixType& to,
                      bool saturate = false) {
  context.enforce(check_conversion(x.type, to));
  return matrix_of(context, to, [&](std::size_t i) {
    return convert(context, x.type.component, to.component, x.elements[i], saturate);
  });
}

/// The same bits as another integer type of their width.
inline Matrix bitcast(Context& context, const Matrix& x, Type to) {
  const Type from = x.type.component;
  if (is_float(from) || is_float(to) || format_of(from).width != format_of(to).width) {
    context.fail(Rule::type_mismatch,
                 fmt::format("a bitcast joins integers of one width, not {} and {}", from, to));
  }
  MatrixType type = x.type;
  type.component = to;
  return matrix_of(context, type, [&](std::size_t i) { return x.elements[i]; });
}

/// From an accumulator to an A or B matrix. Each element is converted to that one's component.
inline Matrix transpose(Context& context, const Matrix& x, const MatrixType& to,
                        bool saturate = false) {
  context.enforce(check_transpose(x.type, to));
  return matrix_of(context, to, [&](std::uint32_t i) {
    const Element element = x.at(i % to.columns, i / to.columns);
    return convert(context, x.type.component, to.component, element, saturate);
  });
}

using PerElementFunction = std::function<Element(std::uint32_t row, std::uint32_t column)>;

inline Matrix per_element(Context& context, const MatrixType& type,
                          const PerElementFunction& function) {
  context.begin_collective();
  const Context::Callbacks callbacks(context);
  Matrix result(type);
  for (std::uint32_t row = 0; row < type.rows; ++row) {
    for (std::uint32_t column = 0; column < type.columns; ++column) {
      result.set(row, column, function(row, column));
    }
  }
  return result;
}

}  // namespace coopref
