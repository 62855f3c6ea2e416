#include "emulator/ptx/lowering/usage.h"

#include <numeric>

namespace coopref::ptx {

using syntax::Instruction;
using syntax::Operand;

bool is_plain_move(const Instruction& instruction) {
  return instruction.mnemonic == "mov" && instruction.operands.size() == 2 &&
         instruction.operands[0].kind == Operand::Kind::reg &&
         instruction.operands[1].parts.empty();
}

Usage::Usage(const syntax::Unit& unit, const syntax::Function& function)
    : registers(function.register_widths.size()),
      unit_(unit),
      function_(function),
      targets_(function.labels.size()),
      blocks_(function.end - function.first + 1) {
  const auto note_target = [&](const Operand& operand) {
    if (operand.kind != Operand::Kind::label) return;
    targets_[operand.index] = true;
    blocks_[function.labels[operand.index].instruction - function.first] = 1;
  };
  for (const syntax::Label& label : function.labels)
    std::ranges::for_each(label.targets, note_target);
  std::vector<std::uint32_t> of_wgmma;
  for (std::uint32_t site = function.first; site < function.end; ++site) {
    const Instruction& instruction = unit.instructions[site];
    const std::string_view name = instruction.mnemonic;
    for_registers(instruction, [&](std::uint32_t reg, bool writes) {
      (writes ? registers[reg].writes : registers[reg].reads).push_back(site);
    });
    for (const Operand& operand : instruction.operands) {
      note_target(operand);
      for (const Operand& part : operand.parts) {
        if (name == "wgmma" && part.kind == Operand::Kind::reg) of_wgmma.push_back(part.index);
      }
    }
    if (name == "bra" || name == "brx" || name == "call") blocks_[site + 1 - function.first] = 1;
  }
  std::partial_sum(blocks_.begin(), blocks_.end(), blocks_.begin());

  while (!of_wgmma.empty()) {
    Of& reg = registers[of_wgmma.back()];
    of_wgmma.pop_back();
    if (std::exchange(reg.in_wgmma, true)) continue;
    for (const std::uint32_t site : reg.reads) {
      const Instruction& reader = unit.instructions[site];
      if (is_plain_move(reader)) of_wgmma.push_back(reader.operands[0].index);
    }
  }
  // A caller writes the parameters and reads the results.
  for (const auto* operands : {&function.parameters, &function.results}) {
    for (const Operand& operand : *operands) {
      if (operand.kind == Operand::Kind::reg) registers[operand.index].is_passed = true;
    }
  }
}

bool Usage::is_repeated(std::uint32_t site) const {
  if (site + 1 == function_.end || block_of(site + 1) != block_of(site)) return false;
  const Instruction &own = unit_.instructions[site], &next = unit_.instructions[site + 1];
  return !own.guard && !next.guard && own.mnemonic == next.mnemonic &&
         own.modifiers == next.modifiers;
}

bool Usage::is_written_once(std::uint32_t reg) const {
  const Of& of = registers[reg];
  return of.writes.size() == 1 && !of.is_passed && !unit_.instructions[of.writes.front()].guard;
}

bool Usage::may_be_read_first(std::uint32_t reg) const {
  const Of& of = registers[reg];
  if (of.reads.empty() || of.is_passed) return false;
  if (of.writes.empty() || of.writes.front() >= of.reads.front()) return true;
  const std::uint32_t block = block_of(of.writes.front());
  return unit_.instructions[of.writes.front()].guard ||
         (block != 0 && block != block_of(of.reads.back()));
}

bool Usage::is_only_summed(std::uint32_t reg, std::string_view type) const {
  constexpr std::size_t most_moves = 16;
  std::vector<std::uint32_t> holders = {reg};
  for (std::size_t i = 0; i < holders.size(); ++i) {
    if (i > most_moves || !is_written_once(holders[i])) return false;
    const std::uint32_t written = registers[holders[i]].writes.front();
    for (const std::uint32_t site : registers[holders[i]].reads) {
      const Instruction& reader = unit_.instructions[site];
      if (site <= written || block_of(site) != block_of(written)) return false;
      if (is_plain_move(reader) || (reader.mnemonic == "neg" && reader.has(type) &&
                                    reader.operands[0].kind == Operand::Kind::reg)) {
        holders.push_back(reader.operands[0].index);
        continue;
      }
      const auto names_rounding = [](std::string_view modifier) {
        return modifier.starts_with('r');
      };
      if ((reader.mnemonic != "add" && reader.mnemonic != "sub") || !reader.has(type) ||
          std::ranges::any_of(reader.modifiers, names_rounding)) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace coopref::ptx
