#include "emulator/ptx/syntax/layout.h"

#include <set>

#include "emulator/support/multiples.h"

namespace coopref::ptx::syntax {
namespace {

/// What a kernel and its callees name.
class Reached {
 public:
  Reached(const Unit& unit, Layout& layout) : unit_(unit), layout_(layout) {}

  void enter(std::uint32_t index) {
    constexpr std::size_t deepest = 256;
    if (open_.contains(index)) layout_.is_recursive = true;
    if (!seen_.insert(index).second) return;
    if (open_.size() > deepest) {
      throw Unsupported(fmt::format("{}: calls nest over {} levels", unit_.name, deepest));
    }
    open_.insert(index);
    const Function& function = unit_.functions[index];
    const auto note = [&](const Operand& operand) {
      if (operand.kind == Operand::Kind::variable) variables.insert(operand.index);
    };
    std::ranges::for_each(function.parameters, note);
    std::ranges::for_each(function.results, note);
    for (std::uint32_t site = function.first; site < function.end; ++site) {
      const Instruction& instruction = unit_.instructions[site];
      for (const Operand& operand : instruction.operands) {
        for_parts(operand, note);
        if (operand.kind == Operand::Kind::function && instruction.mnemonic == "call") {
          enter(operand.index);
        }
      }
    }
    open_.erase(index);
    layout_.functions.push_back(index);
  }

  std::set<std::uint32_t> variables;

 private:
  const Unit& unit_;
  Layout& layout_;
  std::set<std::uint32_t> seen_, open_;
};

}  // namespace

Layout lay_out(const Unit& unit, std::uint32_t kernel) {
  Layout layout{.entry = unit.functions[kernel].directives};
  Entry& entry = layout.entry;
  entry.name = unit.functions[kernel].name;
  Reached reached(unit, layout);
  reached.enter(kernel);

  std::uint32_t dynamic_alignment = 1;
  for (const std::uint32_t index : reached.variables) {
    const Variable& variable = unit.variables[index];
    if (variable.space == Space::global || variable.space == Space::constant) continue;
    if (variable.space == Space::shared && variable.external) {
      dynamic_alignment = std::max(dynamic_alignment, variable.alignment);
      continue;
    }
    std::uint32_t& used = variable.space == Space::shared  ? entry.static_shared_bytes
                          : variable.space == Space::local ? entry.local_bytes
                                                           : entry.parameter_bytes;
    const std::uint32_t offset = layout.offsets[index] = round_up(used, variable.alignment);
    if (offset + variable.size > 16 << 20) {
      throw Unsupported(fmt::format("{}: the variables of {} have over 16 MiB in one state space",
                                    unit.name, entry.name));
    }
    used = offset + variable.size;
    if (variable.space == Space::parameter) {
      entry.parameters.push_back(
          {std::string(variable.name), offset, used - offset, variable.alignment});
    }
  }
  layout.dynamic_shared_offset = round_up(entry.static_shared_bytes, dynamic_alignment);
  return layout;
}

}  // namespace coopref::ptx::syntax
