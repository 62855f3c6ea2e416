#include "emulator/profiles/functions_json.h"

#include <ranges>

#include <nlohmann/json.hpp>

namespace coopref {
namespace {

constexpr std::size_t max_compiler_rules = 64;

struct UnitText {
  std::string_view name, text;
};

constexpr UnitText unit_texts[] = {
#include "function_units.inc"
};

QuadraticTable read_table(JsonReader json) {
  const double step = power_of_two(json.get<int>("shift")), bias = json.get<int>("bias");
  QuadraticTable table;
  for (const auto& segment : json.get<std::vector<std::vector<int>>>("segments")) {
    table.constant.push_back(segment.at(0) * step + bias);
    table.linear.push_back(segment.at(1));
    table.quadratic.push_back(2.0 * segment.at(2));
  }
  return table;
}

std::map<std::string, FunctionUnit> read_units() {
  std::map<std::string, FunctionUnit> units;
  for (const auto& [name, text] : unit_texts) {
    const Json document = parse_json(text, name);
    JsonReader json(document, std::string(name));
    const auto table = [&](const char* key) { return read_table(json.at(key)); };
    units[std::string(name)] = {table("rcp"), table("rsqrt"), table("sqrt"), table("ex2"),
                                table("lg2"), table("sin"),   table("tanh")};
  }
  return units;
}

FloatControls read_controls(JsonReader& json, const std::string& key) {
  FloatControls controls;
  if (const auto list = json.find(key)) {
    for (const JsonReader& item : list->items()) controls.insert(item.parsed(parse_float_control));
  }
  return controls;
}

CompilerRule read_compiler_rule(JsonReader json, bool has_function_unit) {
  CompilerRule rule{json.get<Type>("type"), read_controls(json, "under")};
  if (rule.type != Type::f32 && rule.type != Type::f16) json.fail("the type must be f32 or f16");
  if (const auto flushes = json.find("flushes")) rule.flushes = flushes->as<bool>();
  if (const auto flushes = json.find("min_max_flushes")) rule.min_max_flushes = flushes->as<bool>();
  if (const auto fuses = json.find("fuses")) rule.fuses = fuses->as<bool>();
  for (const FormulaFunction function : all_of<FormulaFunction>()) {
    const auto formula = json.find(std::string(name_of(function)));
    if (!formula) continue;
    rule.formulas[function] = formula->parsed([&](const std::string& text) {
      if (text.empty()) return text;
      for (const auto& step : parse_formula(text, {rule.type, operand_names(function)}).steps) {
        if (step.op == Formula::Op::approximate && !has_function_unit)
          throw InvalidInput(fmt::format("{} needs a \"function_unit\"", step.function));
      }
      return text;
    });
  }
  json.finish();
  return rule;
}

}  // namespace

const FunctionUnit& read_function_unit(const JsonReader& json) {
  static const std::map<std::string, FunctionUnit> units = read_units();
  const auto found = units.find(json.as<std::string>());
  if (found != units.end()) return found->second;
  json.fail(fmt::format("the built-in units are: {}", fmt::join(std::views::keys(units), ", ")));
}

Compiler read_compiler(JsonReader json, bool has_function_unit) {
  Compiler compiler{{}, read_controls(json, "offered"), json.get<Evidence>("evidence")};
  const auto rules = json.at("rules").items();
  if (rules.size() > max_compiler_rules)
    json.fail(fmt::format("it has over {} rules", max_compiler_rules));
  for (const JsonReader& rule : rules)
    compiler.rules.push_back(read_compiler_rule(rule, has_function_unit));
  json.finish();
  for (const FormulaFunction function : all_of<FormulaFunction>()) {
    for (const Type type : {Type::f32, Type::f16}) {
      if (auto formula = compiler.formula(function, type, compiler.offered))
        compiler.in_cases[{function, type}] = *std::move(formula);
    }
  }
  return compiler;
}

}  // namespace coopref
