// The functions that matrix instructions call: per-element operations, combiners and decoders.
#pragma once

#include "emulator/spirv/team.h"

namespace coopref::spirv {

/// Calls `function` once for each element that `wanted` admits, in the invocation that holds it,
/// and so for many at once. `pass` gives the argument in a register of the parameters, which is
/// found by counting through them all. Gives the result's registers for each element in turn.
struct ElementCalls {
  const Function& function;
  std::function<bool(std::uint32_t element)> wanted;
  std::function<Element(const Subgroup&, std::uint32_t lane, std::uint32_t element,
                        std::uint32_t argument)>
      pass;

  std::vector<Element> run(const Team& team, const DataType& matrix) const;
};

/// Calls a function of two scalars, in one invocation.
Element call_combiner(const Team& team, const Function& function, const Element& x,
                      const Element& y);

}  // namespace coopref::spirv
