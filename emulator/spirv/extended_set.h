// The instructions of GLSL.std.450, in the order of their numbers. glslang installs no header.
#pragma once

#include "emulator/support/names.h"

namespace coopref::spirv {

inline constexpr std::string_view glsl_set = "GLSL.std.450";

// clang-format off
enum class Glsl : std::uint32_t {
  Bad, Round, RoundEven, Trunc, FAbs, SAbs, FSign, SSign, Floor, Ceil, Fract, Radians, Degrees, Sin,
  Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Atan2, Pow, Exp, Log, Exp2,
  Log2, Sqrt, InverseSqrt, Determinant, MatrixInverse, Modf, ModfStruct, FMin, UMin, SMin, FMax,
  UMax, SMax, FClamp, UClamp, SClamp, FMix, IMix, Step, SmoothStep, Fma, Frexp, FrexpStruct, Ldexp,
  PackSnorm4x8, PackUnorm4x8, PackSnorm2x16, PackUnorm2x16, PackHalf2x16, PackDouble2x32,
  UnpackSnorm2x16, UnpackUnorm2x16, UnpackHalf2x16, UnpackSnorm4x8, UnpackUnorm4x8,
  UnpackDouble2x32, Length, Distance, Cross, Normalize, FaceForward, Reflect, Refract, FindILsb,
  FindSMsb, FindUMsb, InterpolateAtCentroid, InterpolateAtSample, InterpolateAtOffset, NMin, NMax,
  NClamp,
};
// clang-format on
constexpr auto names(Glsl) {
  return name_list(
      "Bad", "Round", "RoundEven", "Trunc", "FAbs", "SAbs", "FSign", "SSign", "Floor", "Ceil",
      "Fract", "Radians", "Degrees", "Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh",
      "Tanh", "Asinh", "Acosh", "Atanh", "Atan2", "Pow", "Exp", "Log", "Exp2", "Log2", "Sqrt",
      "InverseSqrt", "Determinant", "MatrixInverse", "Modf", "ModfStruct", "FMin", "UMin", "SMin",
      "FMax", "UMax", "SMax", "FClamp", "UClamp", "SClamp", "FMix", "IMix", "Step", "SmoothStep",
      "Fma", "Frexp", "FrexpStruct", "Ldexp", "PackSnorm4x8", "PackUnorm4x8", "PackSnorm2x16",
      "PackUnorm2x16", "PackHalf2x16", "PackDouble2x32", "UnpackSnorm2x16", "UnpackUnorm2x16",
      "UnpackHalf2x16", "UnpackSnorm4x8", "UnpackUnorm4x8", "UnpackDouble2x32", "Length",
      "Distance", "Cross", "Normalize", "FaceForward", "Reflect", "Refract", "FindILsb", "FindSMsb",
      "FindUMsb", "InterpolateAtCentroid", "InterpolateAtSample", "InterpolateAtOffset", "NMin",
      "NMax", "NClamp");
}

}  // namespace coopref::spirv
