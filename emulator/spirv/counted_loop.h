// Loops whose number of rounds is known before the run. Shaders that take their sizes from
// specialization constants have many, and expect the driver to unroll them.
#pragma once

#include "emulator/spirv/blocks.h"

namespace coopref::spirv {

/// Its header compares a counter with a bound, and no other block branches out of it.
struct CountedLoop {
  const Instruction* counter;  // a phi of the header
  std::uint32_t start, increment, rounds;
  std::uint64_t size;  // of one round, in instructions and registers
};

/// For a loop that is entered from the block `from` alone.
std::optional<CountedLoop> as_counted_loop(const Builder& builder, const Blocks& blocks,
                                           const Block& header, Id from);

}  // namespace coopref::spirv
