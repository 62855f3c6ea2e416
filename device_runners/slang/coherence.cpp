#include "device_runners/slang/coherence.h"

#include <algorithm>

#include <fmt/format.h>

namespace coopref {
namespace {

using spirv::Instruction;
using spv::Op;

struct AccessForm {
  Op opcode;
  std::size_t mask;  // the position of the memory operand; the pointer is the first
  bool writes;
};

constexpr AccessForm access_forms[] = {
    {Op::OpLoad, 1, false},
    {Op::OpStore, 2, true},
    {Op::OpCooperativeMatrixLoadKHR, 3, false},
    {Op::OpCooperativeMatrixStoreKHR, 4, true},
    {Op::OpCooperativeMatrixLoadTensorNV, 3, false},
    {Op::OpCooperativeMatrixStoreTensorNV, 3, true},
};

void make_coherent(std::vector<std::uint32_t>& operands, const AccessForm& form, spirv::Id scope) {
  using enum spv::MemoryAccessMask;
  if (operands.size() == form.mask) operands.push_back(0);
  const auto has = [&](spv::MemoryAccessMask bit) {
    return (operands[form.mask] & fmt::underlying(bit)) != 0;
  };
  if (has(NonPrivatePointer)) return;
  operands.insert(operands.begin() + std::ptrdiff_t(form.mask + 1 + has(Aligned)), scope);
  operands[form.mask] |= fmt::underlying(NonPrivatePointer |
                                         (form.writes ? MakePointerAvailable : MakePointerVisible));
}

}  // namespace

std::vector<std::uint32_t> with_coherent_accesses(const spirv::Module& module, bool shared_too) {
  const auto& instructions = module.instructions();
  // The scope must be a constant, and a barrier's execution scope may only be a subgroup's.
  const auto barrier = std::ranges::find(instructions, Op::OpControlBarrier, &Instruction::opcode);
  if (barrier == instructions.end()) return module.words();
  const Instruction& some_scope = module.definition((*barrier)[0]);

  constexpr std::size_t header_words = 5, bound = 3;
  std::vector<std::uint32_t> words(module.words().begin(), module.words().begin() + header_words);
  const spirv::Id workgroup = words[bound]++;
  const auto append = [&](Op opcode, const std::vector<std::uint32_t>& rest) {
    words.push_back(static_cast<std::uint32_t>(rest.size() + 1) << spv::WordCountShift |
                    fmt::underlying(opcode));
    words.insert(words.end(), rest.begin(), rest.end());
  };
  const auto is_shared_between_invocations = [&](spirv::Id pointer) {
    using enum spv::StorageClass;
    const auto storage = spv::StorageClass(module.definition(module.definition(pointer).type)[0]);
    return storage == StorageBuffer || storage == PhysicalStorageBuffer ||
           (storage == Workgroup && shared_too);
  };
  for (const Instruction& instruction : instructions) {
    std::vector<std::uint32_t> operands(instruction.operands.begin(), instruction.operands.end());
    const auto* form = std::ranges::find(access_forms, instruction.opcode, &AccessForm::opcode);
    if (form != std::end(access_forms) && is_shared_between_invocations(operands[0]))
      make_coherent(operands, *form, workgroup);
    for (const spirv::Id id : {instruction.result, instruction.type}) {
      if (id != 0) operands.insert(operands.begin(), id);
    }
    append(instruction.opcode, operands);
    if (&instruction == &some_scope)
      append(Op::OpConstant, {some_scope.type, workgroup, fmt::underlying(spv::Scope::Workgroup)});
  }
  return words;
}

}  // namespace coopref
