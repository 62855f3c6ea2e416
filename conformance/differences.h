// How the buffers that a device left differ from the emulator's, for a user's own kernel.
#pragma once

#include "emulator/spirv/executable.h"

namespace coopref {

struct BufferDifference {
  std::size_t buffer;
  std::size_t count = 0, total = 0;  // of elements
  std::size_t first = 0;
  Bits expected = 0, got = 0;  // of the first
  double largest = 0;          // infinite where only one side is a NaN
};

/// One for each buffer that differs, whose elements have the type at its index. Any NaN equals any
/// other, and addresses are not compared. The executable is null for PTX, whose buffers are given
/// no addresses.
std::vector<BufferDifference> find_differences(const spirv::Executable* executable,
                                               std::span<const Type> types, const Buffers& expected,
                                               const Buffers& got);

}  // namespace coopref
