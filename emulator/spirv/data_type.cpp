#include "emulator/spirv/data_type.h"

#include <algorithm>

namespace coopref::spirv {
namespace {

using Kind = DataType::Kind;

std::uint64_t saturated_product(std::uint64_t x, std::uint32_t y) {
  return y != 0 && x > saturated_size / y ? saturated_size : x * y;
}

DataType scalar_type(Kind kind, std::uint32_t width, Type format) {
  return {.kind = kind,
          .words = width > 32 ? 2U : 1U,
          .size = size_of(format),
          .alignment = size_of(format),
          .width = width,
          .is_signed = is_signed_integer(format),
          .format = format};
}

void add_leaves(const DataType& type, std::uint64_t offset, std::vector<Leaf>& all) {
  if (type.words == 0) return;  // however many empty parts it has
  if (type.is(Kind::array)) {
    for (std::uint32_t i = 0; i < type.count; ++i) {
      add_leaves(*type.element, offset + i * type.stride, all);
    }
  } else if (type.is(Kind::structure)) {
    for (const auto& member : type.members) add_leaves(*member.type, offset + member.offset, all);
  } else {
    all.insert(all.end(), type.is_scalar() ? 1 : type.words, {&type, offset});
  }
}

}  // namespace

DataType boolean_type() { return scalar_type(Kind::boolean, 1, Type::u32); }

DataType integer_type(std::uint32_t width, bool is_signed) {
  using enum Type;
  const Type format = width == 8    ? (is_signed ? s8 : u8)
                      : width == 16 ? (is_signed ? s16 : u16)
                      : width == 32 ? (is_signed ? s32 : u32)
                                    : f64;
  DataType type = scalar_type(Kind::integer, width, format);
  type.is_signed = is_signed;
  return type;
}

DataType float_type(Type format) {
  return scalar_type(Kind::floating, format_of(format).width, format);
}

DataType array_type(const DataType& element, std::uint32_t count,
                    std::optional<std::uint64_t> stride) {
  return {.kind = Kind::array,
          .words = saturated_product(element.words, count),
          .size = saturated_product(stride.value_or(element.size), count),
          .alignment = element.alignment,
          .matrix_bytes = saturated_product(element.matrix_bytes, count),
          .element = &element,
          .count = count,
          .stride = stride.value_or(element.size)};
}

std::vector<Leaf> leaves(const DataType& type) {
  std::vector<Leaf> all;
  add_leaves(type, 0, all);
  return all;
}

}  // namespace coopref::spirv
