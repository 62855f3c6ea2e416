// Where a function writes and reads each of its registers.
#pragma once

#include "emulator/ptx/syntax/unit.h"

namespace coopref::ptx {

/// Calls `visit(register, writes)` for each register that an instruction names, the reads first.
template <class Visit>
void for_registers(const syntax::Instruction& instruction, Visit visit) {
  using Kind = syntax::Operand::Kind;
  const std::string_view name = instruction.mnemonic;
  const auto& operands = instruction.operands;
  const bool only_reads = name == "brx" || name == "nanosleep" ||
                          ((name == "bar" || name == "barrier") && !instruction.has("red"));
  const bool has_result = !operands.empty() && operands[0].kind != Kind::address && !only_reads;
  const auto each = [&](const syntax::Operand& operand, bool writes) {
    syntax::for_parts(operand, [&](const syntax::Operand& part) {
      if (part.kind == Kind::reg) visit(part.index, writes);
    });
  };
  if (instruction.guard) each(*instruction.guard, false);
  for (std::size_t i = has_result && name != "wgmma" ? 1 : 0; i < operands.size(); ++i) {
    each(operands[i], false);
  }
  if (has_result) each(operands[0], true);
}

class Usage {
 public:
  struct Of {
    std::vector<std::uint32_t> writes, reads;  // sites, rising
    bool in_wgmma = false;                     // or moved from such a register
    bool is_passed = false;                    // as a parameter or a result
  };

  Usage(const syntax::Unit& unit, const syntax::Function& function);

  std::vector<Of> registers;

  bool is_branch_target(std::uint32_t label) const { return targets_[label]; }
  /// Whether the next instruction is spelt alike, and the same lanes run both.
  bool is_repeated(std::uint32_t site) const;
  /// Whether one instruction alone writes it, and has no guard.
  bool is_written_once(std::uint32_t reg) const;
  /// False only if each read surely follows a write.
  bool may_be_read_first(std::uint32_t reg) const;
  /// Whether ptxas would fuse the product in this register: all its uses are sums of this type
  /// that name no rounding, in the same basic block, perhaps after a move or a negation.
  bool is_only_summed(std::uint32_t reg, std::string_view type) const;

 private:
  std::uint32_t block_of(std::uint32_t site) const { return blocks_[site - function_.first]; }

  const syntax::Unit& unit_;
  const syntax::Function& function_;
  std::vector<bool> targets_;          // by label
  std::vector<std::uint32_t> blocks_;  // by instruction
};

/// A mov from a register or a constant to a register.
bool is_plain_move(const syntax::Instruction& instruction);

}  // namespace coopref::ptx
