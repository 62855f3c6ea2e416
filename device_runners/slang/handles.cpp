#include "device_runners/slang/handles.h"

#include <algorithm>

#include "emulator/program/walk.h"

namespace coopref {

Handle handle_of(const Program& program, ArrayId id) {
  const Array& array = program[id];
  if (array.storage == Storage::shared)
    return array.handle >= Handle::pointer ? Handle::pointer : Handle::structured;

  const auto statements = all_statements(program.body);
  const auto is_clipped = [&](ViewId view) {
    return std::ranges::any_of(statements, [&](const Statement* statement) {
      const auto* set = statement->as<op::SetView>();
      return set && set->field == op::ViewField::clip &&
             program[set->result] == program[view];  // one view may be set from another
    });
  };
  Handle least = array.width == 1 ? Handle::structured : Handle::byte_address;
  for (const Statement* statement : statements) {
    const auto parts = parts_of(*statement);
    if (parts.matrices.empty() || parts.arrays.empty() || *parts.arrays[0] != id) continue;
    // A structured buffer holds the component's own type.
    if (program[*parts.matrices[0]].component != array.scalar)
      least = std::max(least, Handle::byte_address);
    // Only a load through a pointer is told what its clipped elements keep.
    const auto* load = statement->as<op::LoadTensor>();
    if (load && load->view && is_clipped(*load->view)) least = Handle::pointer;
  }
  return std::max(array.handle, least);
}

}  // namespace coopref
