// Where the results of a module's instructions are used.
#pragma once

#include <unordered_map>

#include "emulator/spirv/module.h"

namespace coopref::spirv {

/// A literal that happens to equal an id counts too, which only costs a copy.
struct Uses {
  std::uint32_t count = 0;
  std::uint32_t last_site = 0;
  bool beyond_block = false;   // of its definition, or by a phi
  bool beyond_stores = false;  // other than as the pointer of an OpStore
};

inline std::unordered_map<Id, Uses> find_uses(const Module& module) {
  std::unordered_map<Id, Uses> uses;
  std::unordered_map<Id, Id> blocks;  // in which ids are defined
  Id block = 0;
  for (const Instruction& in : module.instructions()) {
    if (in.opcode == Op::OpLabel) block = in.result;
    if (block == 0 || in.opcode == Op::OpLine) continue;
    for (const Id id : in.operands) {
      Uses& of = uses[id];
      ++of.count;
      of.last_site = in.site;
      of.beyond_block |= blocks[id] != block || in.opcode == Op::OpPhi;
      of.beyond_stores |= in.opcode != Op::OpStore || id == in[1];
    }
    blocks[in.result] = block;
  }
  return uses;
}

}  // namespace coopref::spirv
