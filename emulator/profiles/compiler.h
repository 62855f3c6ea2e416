// What a device's shader compiler makes of float instructions. See docs/explanation/functions.md.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "emulator/profiles/capabilities.h"
#include "emulator/profiles/formula.h"

namespace coopref {

/// The functions that a profile can spell, by their names in GLSL.
enum class FormulaFunction : std::uint8_t {
  // clang-format off
  exp, exp2, log, log2, sqrt, inversesqrt, sin, cos, tan, sinh, cosh, tanh, radians, degrees,
  divide, pow, mod,
  fma, mix, smoothstep,
  normalize,  // of a component, and of the vector's dot product with itself
  dot2, dot3, dot4,
  // clang-format on
};
constexpr auto names(FormulaFunction) {
  return name_list("exp", "exp2", "log", "log2", "sqrt", "inversesqrt", "sin", "cos", "tan", "sinh",
                   "cosh", "tanh", "radians", "degrees", "divide", "pow", "mod", "fma", "mix",
                   "smoothstep", "normalize", "dot2", "dot3", "dot4");
}

std::vector<std::string> operand_names(FormulaFunction function);

/// What holds for an instruction: execution modes with their widths, as in "RoundingModeRTE 32",
/// and "NoContraction" if it is decorated so.
using FloatControls = std::set<std::string>;

/// Throws InvalidInput for a text that is none of those.
std::string parse_float_control(const std::string& text);

struct CompilerRule {
  Type type;
  FloatControls under;  // it applies where all of these hold
  std::optional<bool> flushes, min_max_flushes, fuses;
  /// An empty text says that the compiler's spelling is not known here.
  std::map<FormulaFunction, std::string> formulas;
};

/// Each question goes to the first rule that applies and has an answer.
struct Compiler {
  std::vector<CompilerRule> rules;
  FloatControls offered;  // the execution modes that generated shaders ask for
  Evidence evidence = Evidence::assumed;
  std::map<std::pair<FormulaFunction, Type>, Formula> in_cases;  // the formulas under those modes

  /// Whether arithmetic treats subnormals as zero.
  std::optional<bool> flushes(Type type, const FloatControls& controls) const;
  /// The same for minima, maxima and clamps.
  std::optional<bool> min_max_flushes(Type type, const FloatControls& controls) const;
  /// Whether a product is fused with the sums that take it.
  std::optional<bool> fuses(Type type, const FloatControls& controls) const;
  std::optional<Formula> formula(FormulaFunction function, Type type,
                                 const FloatControls& controls) const;
};

}  // namespace coopref
