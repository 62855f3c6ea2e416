#include "emulator/profiles/formula.h"

#include <charconv>
#include <map>

namespace coopref {
namespace {

using FormulaOp = Formula::Op;
using StepId = std::uint32_t;

constexpr std::size_t max_formula_size = 1024;  // which also bounds the depth of the recursion

/// Appends the steps of one text. A step that turns out to be unused stays until the end.
class FormulaParser {
 public:
  FormulaParser(std::string_view text, const FormulaContext& context,
                std::vector<Formula::Step>& steps, std::map<std::string, StepId> names)
      : rest_(text), context_(context), steps_(steps), names_(std::move(names)) {}

  StepId whole() && {
    for (;;) {
      const std::string_view start = rest_;
      const std::string name = word();
      if (name.empty() || !take('=')) {
        rest_ = start;
        break;
      }
      names_[name] = choice();
      expect(';');
    }
    const StepId result = choice();
    skip_spaces();
    if (!rest_.empty()) fail("expected an operator");
    return result;
  }

 private:
  StepId choice() {
    const StepId left = sum();
    if (!take('<')) return left;
    const StepId test = add(FormulaOp::less, {left, sum()});
    expect('?');
    const StepId yes = choice();
    expect(':');
    const StepId chosen = add(FormulaOp::select, {yes, choice()});
    steps_[chosen].operands.insert(steps_[chosen].operands.begin(), test);
    return chosen;
  }

  StepId sum() {
    for (StepId left = product();;) {
      const bool subtracts = take('-');
      if (!subtracts && !take('+')) return left;
      left = sum_of(left, product(), subtracts);
    }
  }

  /// Of two products, the left one is fused.
  StepId sum_of(StepId left, StepId right, bool subtracts) {
    const auto signed_as_given = [&](StepId id) {
      return subtracts ? add(FormulaOp::negate, {id}) : id;
    };
    if (context_.fuses && steps_[left].op == FormulaOp::multiply) {
      const auto factors = steps_[left].operands;
      return add(FormulaOp::fma, {factors[0], factors[1], signed_as_given(right)});
    }
    if (context_.fuses && steps_[right].op == FormulaOp::multiply) {
      const auto factors = steps_[right].operands;
      return add(FormulaOp::fma, {signed_as_given(factors[0]), factors[1], left});
    }
    return add(subtracts ? FormulaOp::subtract : FormulaOp::add, {left, right});
  }

  StepId product() {
    for (StepId left = factor();;) {
      const bool divides = take('/');
      if (!divides && !take('*')) return left;
      const StepId right = factor();
      left = divides ? quotient(left, right) : add(FormulaOp::multiply, {left, right});
    }
  }

  StepId quotient(StepId x, StepId y) {
    if (context_.division.empty()) return add(FormulaOp::divide, {x, y});
    const FormulaContext plain{context_.type, {}, context_.fuses};
    return FormulaParser(context_.division, plain, steps_, {{"x", x}, {"y", y}}).whole();
  }

  StepId factor() {
    if (take('-')) return add(FormulaOp::negate, {factor()});
    if (take('(')) {
      const StepId inner = choice();
      expect(')');
      return inner;
    }
    const std::string name = word();
    if (name.empty()) return number();
    if (take('(')) return call(name);
    const auto found = names_.find(name);
    if (found == names_.end()) fail(fmt::format("nothing is called {:?}", name));
    return found->second;
  }

  StepId number() {
    double value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc{}) fail("expected a number, a name or a bracket");
    rest_.remove_prefix(end - rest_.data());
    return push({FormulaOp::number, context_.type, {}, value});
  }

  StepId call(const std::string& name) {
    std::vector<StepId> arguments{choice()};
    while (take(',')) arguments.push_back(choice());
    expect(')');
    static const std::map<std::string, std::pair<FormulaOp, std::size_t>> plain = {
        {"fma", {FormulaOp::fma, 3}},     {"min", {FormulaOp::min, 2}},
        {"max", {FormulaOp::max, 2}},     {"abs", {FormulaOp::abs, 1}},
        {"floor", {FormulaOp::floor, 1}}, {"ftz", {FormulaOp::flush, 1}},
        {"f16", {FormulaOp::convert, 1}}, {"f32", {FormulaOp::convert, 1}}};
    const auto found = plain.find(name);
    const auto [op, count] =
        found != plain.end() ? found->second : std::pair(FormulaOp::approximate, std::size_t{1});
    const auto function =
        op == FormulaOp::approximate ? parse_name<Approximation>(name) : Approximation{};
    if (arguments.size() != count) fail(fmt::format("{} takes {} operands", name, count));
    const StepId result = add(op, std::move(arguments));
    steps_[result].function = function;
    if (op == FormulaOp::convert) steps_[result].type = parse_name<Type>(name);
    return result;
  }

  /// A number takes the type of the operands beside it.
  StepId add(FormulaOp op, std::vector<StepId> operands) {
    if (op == FormulaOp::negate && is_number(operands[0]))
      return push({FormulaOp::number, context_.type, {}, -steps_[operands[0]].number});
    const auto typed = std::ranges::find_if(operands, [&](StepId id) { return !is_number(id); });
    const Type type = typed == operands.end() ? context_.type : steps_[*typed].type;
    for (StepId& id : operands) {
      if (is_number(id)) id = push({FormulaOp::number, type, {}, steps_[id].number});
      if (steps_[id].type != type) fail("the operands of one operation differ in type");
    }
    return push({op, type, std::move(operands)});
  }

  bool is_number(StepId id) const { return steps_[id].op == FormulaOp::number; }

  StepId push(Formula::Step step) {
    steps_.push_back(std::move(step));
    return static_cast<StepId>(steps_.size() - 1);
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }

  bool take(char symbol) {
    skip_spaces();
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(char symbol) {
    if (!take(symbol)) fail(fmt::format("expected {:?}", symbol));
  }

  std::string word() {
    skip_spaces();
    if (rest_.empty() || rest_[0] < 'a' || rest_[0] > 'z') return "";
    const std::string name(
        rest_.substr(0, rest_.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789")));
    rest_.remove_prefix(name.size());
    return name;
  }

  [[noreturn]] void fail(std::string_view problem) const {
    throw InvalidInput(rest_.empty() ? fmt::format("{}, at the end", problem)
                                     : fmt::format("{}, before {:?}", problem, rest_));
  }

  std::string_view rest_;
  const FormulaContext& context_;
  std::vector<Formula::Step>& steps_;
  std::map<std::string, StepId> names_;
};

/// The operands, and the steps that lead to the result.
Formula without_unused(std::vector<Formula::Step> steps, StepId result) {
  std::vector<bool> used(steps.size());
  used[result] = true;
  for (std::size_t id = steps.size(); id-- > 0;) {
    if (!used[id]) continue;
    for (const StepId operand : steps[id].operands) used[operand] = true;
  }
  Formula formula;
  std::vector<StepId> renamed(steps.size());
  for (std::size_t id = 0; id < steps.size(); ++id) {
    if (!used[id] && steps[id].op != FormulaOp::operand) continue;
    for (StepId& operand : steps[id].operands) operand = renamed[operand];
    renamed[id] = static_cast<StepId>(formula.steps.size());
    formula.steps.push_back(std::move(steps[id]));
  }
  return formula;
}

}  // namespace

Formula parse_formula(std::string_view text, const FormulaContext& context) {
  if (text.size() > max_formula_size)
    throw InvalidInput(fmt::format("a formula has at most {} characters", max_formula_size));
  std::vector<Formula::Step> steps;
  std::map<std::string, StepId> operands;
  for (const std::string& name : context.operands) {
    operands[name] = static_cast<StepId>(steps.size());
    steps.push_back({FormulaOp::operand, context.type});
  }
  StepId result = FormulaParser(text, context, steps, std::move(operands)).whole();
  if (steps[result].type != context.type || steps[result].op == FormulaOp::operand) {
    steps.push_back({FormulaOp::convert, context.type, {result}});
    result = static_cast<StepId>(steps.size() - 1);
  }
  return without_unused(std::move(steps), result);
}

}  // namespace coopref
