#include "emulator/numeric/type_names.h"

#include <map>

#include "emulator/numeric/format.h"
#include "emulator/support/normalized_name.h"

namespace coopref {

Type parse_type(std::string_view text) {
  using enum Type;
  // ml_dtypes' float8_e4m3 is not here: it has infinities, and our e4m3 is its float8_e4m3fn.
  static const std::map<std::string_view, Type> others = {{"fp64", f64},
                                                          {"float64", f64},
                                                          {"double", f64},
                                                          {"fp32", f32},
                                                          {"float32", f32},
                                                          {"float", f32},
                                                          {"tfloat32", tf32},
                                                          {"fp16", f16},
                                                          {"float16", f16},
                                                          {"half", f16},
                                                          {"bfloat16", bf16},
                                                          {"e4m3fn", e4m3},
                                                          {"fp8e4m3", e4m3},
                                                          {"float8e4m3fn", e4m3},
                                                          {"fp8e5m2", e5m2},
                                                          {"float8e5m2", e5m2},
                                                          {"float8e4m3fnuz", e4m3fnuz},
                                                          {"float8e5m2fnuz", e5m2fnuz},
                                                          {"float6e3m2fn", e3m2},
                                                          {"float6e2m3fn", e2m3},
                                                          {"float4e2m1fn", e2m1},
                                                          {"fp4", e2m1},
                                                          {"int32", s32},
                                                          {"i32", s32},
                                                          {"uint32", u32},
                                                          {"int16", s16},
                                                          {"i16", s16},
                                                          {"uint16", u16},
                                                          {"int8", s8},
                                                          {"i8", s8},
                                                          {"uint8", u8},
                                                          {"int4", s4},
                                                          {"i4", s4},
                                                          {"uint4", u4}};
  const std::string plain = normalized_name(text);
  for (const Type type : all_of<Type>()) {
    if (name_of(type) == plain) return type;
  }
  const auto found = others.find(plain);
  return found != others.end() ? found->second : parse_name<Type>(text);  // which throws
}

}  // namespace coopref
