#include "emulator/explain/values.h"

#include <cmath>

namespace coopref {
namespace {

using Array = Strided<const std::uint8_t>;

double read(Type type, Array array, std::size_t row, std::size_t column) {
  return to_double(type, read_bits(array.at(row, column), array.size) & format_of(type).mask());
}

Operand operand_at(Type type, Array array, std::size_t row, std::size_t column,
                   const Scale& scale) {
  const double value = read(type, array, row, column);
  Operand operand{value * scale.value, power_of(type, value) * scale.power};
  if (type == Type::tf32 && std::isfinite(value) && read(Type::f32, array, row, column) != value) {
    const Format& format = format_of(type);
    operand.spread = std::max(operand.power, power_of_two(format.min_exponent())) *
                     power_of_two(-format.fraction_bits);
  }
  return operand;
}

}  // namespace

double power_of(Type type, double value) {
  if (value == 0 || !std::isfinite(value) || !is_float(type)) return 0;
  return power_of_two(std::max(std::ilogb(value), format_of(type).min_exponent()));
}

Operand a_at(const Product& product, std::size_t row, std::size_t k) {
  const auto scaling = product.scaling;
  return operand_at(product.types.a, product.a, row, k,
                    scaling
                        ? scale_table(scaling->type)[*product.a_scales.at(row, k / scaling->size)]
                        : Scale{1, 1});
}

Operand b_at(const Product& product, std::size_t k, std::size_t column) {
  const auto scaling = product.scaling;
  return operand_at(
      product.types.b, product.b, k, column,
      scaling ? scale_table(scaling->type)[*product.b_scales.at(k / scaling->size, column)]
              : Scale{1, 1});
}

double c_at(const Product& product, std::size_t row, std::size_t column) {
  return product.c.data ? read(product.types.accumulator, product.c, row, column) : 0;
}

}  // namespace coopref
