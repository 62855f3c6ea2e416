#include "cli/npy_types.h"

#include "emulator/numeric/format.h"

namespace coopref::cli {

char kind_of(Type type) {
  if (!is_float(type)) return is_signed_integer(type) && type != Type::s4 ? 'i' : 'u';
  return size_of(type) > 2 || type == Type::f16 ? 'f' : 'u';
}

std::optional<Type> type_of(const NpyArray& array) {
  using enum Type;
  // ml_dtypes saves e5m2 as a float of one byte, and its other types as opaque elements.
  if (array.kind == 'f' && array.element_size == 1) return e5m2;
  for (const Type type : {f64, f32, f16, s32, s16, s8, u32, u16, u8}) {
    if (kind_of(type) == array.kind && size_of(type) == array.element_size) return type;
  }
  return std::nullopt;
}

Type raw_type_of(const NpyArray& array) {
  return array.element_size == 1 ? Type::u8 : array.element_size == 2 ? Type::u16 : Type::u32;
}

}  // namespace coopref::cli
