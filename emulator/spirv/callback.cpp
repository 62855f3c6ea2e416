#include "emulator/spirv/callback.h"

namespace coopref::spirv {

std::vector<Element> ElementCalls::run(const Team& team, const DataType& matrix) const {
  team.context.begin_collective();
  const Context::Callbacks callbacks(team.context);
  const std::uint32_t width = function.result.count;
  std::vector<Element> results(matrix.matrix.size() * width);
  std::vector<bool> called(matrix.matrix.size());  // several invocations may hold an element
  std::array<std::uint32_t, max_lanes> elements{};
  for (Subgroup& s : team.members) {
    Registers& registers = s.registers;
    for (std::uint32_t index = 0; index < matrix.lanes.length; ++index) {
      Mask lanes = 0;
      for (std::uint32_t lane = 0; lane < registers.lanes(); ++lane) {
        const std::uint32_t element =
            matrix.lanes.element(registers.invocation(matrix, lane), index);
        if (called[element] || (wanted && !wanted(element))) continue;
        called[element] = true;
        elements[lane] = element;
        lanes |= lane_bit(lane);
      }
      if (lanes == 0) continue;

      for (std::uint32_t argument = 0; const Range& parameter : function.parameters) {
        for (Cell cell = parameter.first; cell < parameter.first + parameter.count;
             ++cell, ++argument) {
          Bits* values = registers.open(cell, 0, 0);
          for_lanes(lanes, [&](std::uint32_t lane) {
            const Element given = pass(s, lane, elements[lane], argument);
            values[lane] = given.bits;
            if (given.leeway.undefined) registers.make_undefined(cell, lane_bit(lane));
          });
        }
      }
      s.call_back(function, lanes);
      for_lanes(lanes, [&](std::uint32_t lane) {
        for (std::uint32_t i = 0; i < width; ++i) {
          results[elements[lane] * width + i] = registers.element(function.result.first + i, lane);
        }
      });
    }
  }
  return results;
}

Element call_combiner(const Team& team, const Function& function, const Element& x,
                      const Element& y) {
  Subgroup& s = team.members.front();
  s.registers.set(function.parameters[0].first, x.bits, x.leeway.undefined, 0);
  s.registers.set(function.parameters[1].first, y.bits, y.leeway.undefined, 0);
  s.call_back(function, lane_bit(0));
  return s.registers.element(function.result.first, 0);
}

}  // namespace coopref::spirv
