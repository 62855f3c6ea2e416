#include "emulator/profiles/compiler.h"

#include <functional>

namespace coopref {
namespace {

template <class Ask>
auto first_answer(const Compiler& compiler, Type type, const FloatControls& controls, Ask ask) {
  for (const CompilerRule& rule : compiler.rules) {
    if (rule.type != type || !std::ranges::includes(controls, rule.under)) continue;
    if (auto answer = std::invoke(ask, rule)) return answer;
  }
  return std::decay_t<std::invoke_result_t<Ask, const CompilerRule&>>{};
}

}  // namespace

std::vector<std::string> operand_names(FormulaFunction function) {
  if (function < FormulaFunction::divide) return {"x"};
  if (function < FormulaFunction::fma || function == FormulaFunction::normalize) return {"x", "y"};
  if (function < FormulaFunction::dot2) return {"x", "y", "z"};
  std::vector<std::string> components;
  const int count = 2 + fmt::underlying(function) - fmt::underlying(FormulaFunction::dot2);
  for (const char vector : {'x', 'y'}) {
    for (int i = 0; i < count; ++i) components.push_back(fmt::format("{}{}", vector, i));
  }
  return components;
}

std::string parse_float_control(const std::string& text) {
  constexpr auto modes =
      name_list("DenormPreserve", "DenormFlushToZero", "SignedZeroInfNanPreserve",
                "RoundingModeRTE", "RoundingModeRTZ");
  for (const std::string_view mode : modes) {
    for (const int width : {16, 32, 64}) {
      if (text == fmt::format("{} {}", mode, width)) return text;
    }
  }
  if (text == "NoContraction") return text;
  throw InvalidInput(fmt::format("{:?} is neither NoContraction, nor one of {} and then a width",
                                 text, fmt::join(modes, ", ")));
}

std::optional<bool> Compiler::flushes(Type type, const FloatControls& controls) const {
  return first_answer(*this, type, controls, &CompilerRule::flushes);
}

std::optional<bool> Compiler::min_max_flushes(Type type, const FloatControls& controls) const {
  return first_answer(*this, type, controls, &CompilerRule::min_max_flushes);
}

std::optional<bool> Compiler::fuses(Type type, const FloatControls& controls) const {
  return first_answer(*this, type, controls, &CompilerRule::fuses);
}

std::optional<Formula> Compiler::formula(FormulaFunction function, Type type,
                                         const FloatControls& controls) const {
  const auto text_of = [&](FormulaFunction wanted) {
    const auto ask = [&](const CompilerRule& rule) {
      const auto found = rule.formulas.find(wanted);
      return found == rule.formulas.end() ? std::nullopt : std::optional(found->second);
    };
    return first_answer(*this, type, controls, ask).value_or("");
  };
  const std::string text = text_of(function);
  const std::string division =
      function == FormulaFunction::divide ? "x / y" : text_of(FormulaFunction::divide);
  if (text.empty() || (division.empty() && text.find('/') != text.npos)) return std::nullopt;
  return parse_formula(text, {type, operand_names(function), fuses(type, controls).value_or(false),
                              function == FormulaFunction::divide ? "" : division});
}

}  // namespace coopref
