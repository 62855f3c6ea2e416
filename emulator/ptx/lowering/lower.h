// From a kernel of a PTX module to the machine's steps.
#pragma once

#include "emulator/ptx/units/grid.h"

namespace coopref::ptx {

struct Lowered {
  simt::Program program;  // without its local size and launch
  Needs needs;
};

/// Throws Unsupported for the first instruction that coopref or the profile lacks, or InvalidInput.
Lowered lower(const syntax::Unit& unit, const syntax::Layout& layout, const Profile& profile,
              const KernelOptions& options);

}  // namespace coopref::ptx
