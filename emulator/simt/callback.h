// The functions that matrix steps call: per-element operations and decoders.
#pragma once

#include "emulator/simt/scope_instance.h"

namespace coopref::simt {

/// The element that each lane of a subgroup works on.
using LaneElements = std::array<std::uint32_t, max_lanes>;

/// Calls `function` once for each of the first `count` elements, in an invocation that holds it,
/// and so for many at once. `pass(subgroup, lanes, elements)` sets the parameters before a call,
/// and `take(subgroup, lane, element)` reads a result after it.
template <class Pass, class Take>
void call_for_elements(const ScopeInstance& team, const MatrixKind& kind, const Function& function,
                       std::size_t count, Pass pass, Take take) {
  team.context.begin_collective();
  const Context::Callbacks callbacks(team.context);
  std::vector<std::uint8_t> called(count);  // several invocations may hold an element
  LaneElements elements{};
  for (Subgroup& s : team.members) {
    for (std::uint32_t index = 0; index < kind.lanes.length; ++index) {
      Mask lanes = 0;
      for (std::uint32_t lane = 0; lane < s.registers.lanes(); ++lane) {
        const std::uint32_t element = kind.lanes.element(s.registers.invocation(kind, lane), index);
        if (element >= count || std::exchange(called[element], 1) != 0) continue;
        elements[lane] = element;
        lanes |= lane_bit(lane);
      }
      if (lanes == 0) continue;
      pass(s, lanes, elements);
      s.call_back(function, lanes);
      for_lanes(lanes, [&](std::uint32_t lane) { take(s, lane, elements[lane]); });
    }
  }
}

/// An element from what a callback has returned. The history learns where it became undefined.
inline Element returned(const Subgroup& s, Scalar result, std::uint32_t lane, History& history) {
  const LaneValue value = s.registers.get(result, lane);
  if (value.undefined != 0 && !history.origin) history.origin = value.origin;
  return as_element(value);
}

inline std::uint32_t component_width(const MatrixKind& kind) {
  return static_cast<std::uint32_t>(format_of(kind.type.component).width);
}

}  // namespace coopref::simt
