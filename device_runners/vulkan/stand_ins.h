// What GLSL cannot say, said with other statements of a case that give the same bits.
#pragma once

#include "emulator/program/case.h"

namespace coopref {

/// The case without these:
/// - tf32, which SPIR-V lacks. An f32 holds its bits, and the shader does the rounding.
/// - Saturating conversions from an 8-bit float or from f64. The source is clamped first.
/// - Arithmetic, vector decoders and converting transpositions on matrices of f64, for which
///   glslang has no instruction or picks a wrong one.
Case with_stand_ins(Case test);

}  // namespace coopref
