// Which functions a kernel can reach, and where its variables lie.
#pragma once

#include <map>

#include "emulator/ptx/syntax/unit.h"

namespace coopref::ptx::syntax {

struct Layout {
  /// Callees come before their callers, and so the kernel comes last.
  std::vector<std::uint32_t> functions;
  bool is_recursive = false;

  /// By variable: its offset in shared memory, in local memory or among the kernel's parameters.
  /// Each function has one place for its local variables, which is enough without recursion.
  std::map<std::uint32_t, std::uint32_t> offsets;
  std::uint32_t dynamic_shared_offset = 0;
  Entry entry;
};

Layout lay_out(const Unit& unit, std::uint32_t kernel);

}  // namespace coopref::ptx::syntax
