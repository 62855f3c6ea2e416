#include "emulator/matrix/elementwise.h"

#include "emulator/matrix/typing.h"

namespace coopref {
namespace {

template <class Make>
Matrix generate(Context& context, const MatrixType& type, Make make) {
  context.begin_collective();
  Matrix result(type);
  for (std::size_t i = 0; i < type.size(); ++i) result.elements.set(i, make(i));
  return result;
}

}  // namespace

Matrix apply(Context& context, Operator op, const Matrix& x, const Matrix& y) {
  context.enforce(check_same_type(x.type, y.type));
  context.enforce(check_arithmetic(x.type.component));
  return generate(context, x.type, [&](std::size_t i) {
    return apply(context, op, x.type.component, x.elements[i], y.elements[i]);
  });
}

Matrix negate(Context& context, const Matrix& x) {
  context.enforce(check_arithmetic(x.type.component));
  return generate(context, x.type,
                  [&](std::size_t i) { return negate(context, x.type.component, x.elements[i]); });
}

Matrix scale(Context& context, const Matrix& x, const Element& factor) {
  context.enforce(check_arithmetic(x.type.component));
  return generate(context, x.type, [&](std::size_t i) {
    return apply(context, Operator::multiply, x.type.component, x.elements[i], factor);
  });
}

Matrix convert(Context& context, const Matrix& x, const MatrixType& to, bool saturate) {
  context.enforce(check_conversion(x.type, to));
  return generate(context, to, [&](std::size_t i) {
    return convert(context, x.type.component, to.component, x.elements[i], saturate);
  });
}

Matrix bitcast(Context& context, const Matrix& x, Type to) {
  const Type from = x.type.component;
  if (is_float(from) || is_float(to) || format_of(from).width != format_of(to).width) {
    context.fail(Rule::type_mismatch,
                 fmt::format("a bitcast joins integers of one width, not {} and {}", from, to));
  }
  MatrixType type = x.type;
  type.component = to;
  return generate(context, type, [&](std::size_t i) { return x.elements[i]; });
}

Matrix transpose(Context& context, const Matrix& x, const MatrixType& to, bool saturate) {
  context.enforce(check_transpose(x.type, to));
  return generate(context, to, [&](std::uint32_t i) {
    const Element element = x.at(i % to.columns, i / to.columns);
    return convert(context, x.type.component, to.component, element, saturate);
  });
}

Matrix per_element(Context& context, const MatrixType& type, const PerElementFunction& function) {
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
