#include "emulator/spirv/counted_loop.h"

#include <algorithm>

#include "emulator/support/multiples.h"

namespace coopref::spirv {
namespace {

/// In the registers that it takes, or the steps.
std::uint64_t estimated_size(const Builder& b, const Instruction& in) {
  constexpr std::uint64_t steps_of_a_formula = 10;
  if (in.type == 0) return 1;
  const DataType& type = b.type(in.type);
  // Beside a step on a matrix, a loop's own steps cost nothing, and each copy would hold a matrix.
  if (type.has_matrices()) return saturated_size;
  const bool may_be_formula = in.opcode == Op::OpExtInst || in.opcode == Op::OpFDiv;
  return std::max<std::uint64_t>(type.words * (may_be_formula ? steps_of_a_formula : 1), 1);
}

/// The size of a round, if the blocks up to the merge block lead only to each other, and the last
/// of them only back to the header.
std::optional<std::uint64_t> size_of_round(const Builder& b, const Blocks& blocks,
                                           const Block& header) {
  const std::size_t end = blocks.named(header.merge).rank;
  if (end < header.rank + 2 || blocks.at_rank(end - 1).successors != std::vector{header.id})
    return std::nullopt;
  const auto is_outside = [&](Id id) {
    return blocks.named(id).rank <= header.rank || blocks.named(id).rank >= end;
  };
  std::uint64_t size = 0;
  for (std::size_t rank = header.rank; rank < end; ++rank) {
    const Block& block = blocks.at_rank(rank);
    if (rank != header.rank && rank != end - 1 && std::ranges::any_of(block.successors, is_outside))
      return std::nullopt;
    for (const Instruction& in : block.body) size += estimated_size(b, in);
  }
  return size;
}

/// The value of a constant from before the loop, if it is so small that signs and overflow do not
/// matter.
std::optional<std::uint32_t> small_constant(const Builder& b, const Block& header, Id id) {
  if (b.module.definition(id).site >= header.body.front().site) return std::nullopt;
  const Value value = b.value(id);
  if (!b.is_known(value) || value.type->width != 32 || b.bits(value) >= 1U << 30)
    return std::nullopt;
  return b.literal(id);
}

}  // namespace

std::optional<CountedLoop> as_counted_loop(const Builder& b, const Blocks& blocks,
                                           const Block& header, Id from) {
  if (header.continue_target == 0 || header.entries != 1 || blocks.named(header.merge).entries != 1)
    return std::nullopt;
  const Instruction& branch = header.body.back();
  if (branch.opcode != Op::OpBranchConditional || branch[2] != header.merge ||
      blocks.named(branch[1]).rank != header.rank + 1)
    return std::nullopt;
  const Instruction& test = b.module.definition(branch[0]);
  if (test.opcode != Op::OpULessThan && test.opcode != Op::OpSLessThan) return std::nullopt;
  const Instruction& counter = b.module.definition(test[0]);
  if (std::ranges::count(header.phis, &counter) == 0) return std::nullopt;
  const auto size = size_of_round(b, blocks, header);
  if (!size) return std::nullopt;

  const Block& last = blocks.at_rank(blocks.named(header.merge).rank - 1);
  const Instruction& next = b.module.definition(incoming(counter, last.id));
  if (next.opcode != Op::OpIAdd || next[0] != counter.result) return std::nullopt;
  const auto start = small_constant(b, header, incoming(counter, from)),
             increment = small_constant(b, header, next[1]),
             bound = small_constant(b, header, test[1]);
  if (!start || !increment || !bound || *increment == 0 || *start >= *bound) return std::nullopt;
  return CountedLoop{&counter, *start, *increment, divide_up(*bound - *start, *increment), *size};
}

}  // namespace coopref::spirv
