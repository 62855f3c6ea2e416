// The loads and stores of single lanes, where a whole row cannot be moved at once.
#pragma once

#include "emulator/simt/workgroup.h"

namespace coopref::simt {

/// One lane's access through a pointer. That lane becomes the agent.
class LaneAccess {
 public:
  LaneAccess(Subgroup& s, const MemoryOperand& at, std::uint32_t lane, bool writes);

  Memory& memory() const { return *place_.memory; }
  /// Where `size` bytes lie that start so far past the pointer. Stray ones are reported.
  std::optional<std::uint64_t> find(std::uint64_t distance, std::uint32_t size) const;

 private:
  Subgroup& s_;
  bool writes_, robust_;
  AddressSpace::Place place_;
};

/// Both move a value with its undefined bits, and look for no race.
LaneValue read_datum(const Subgroup& s, const Memory& memory, std::uint64_t offset,
                     std::uint32_t size);
void write_datum(Subgroup& s, Memory& memory, std::uint64_t offset, std::uint32_t size,
                 const LaneValue& value);

}  // namespace coopref::simt
