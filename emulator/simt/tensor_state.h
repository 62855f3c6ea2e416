// Tensor layouts and views, as they lie in registers.
#pragma once

#include "emulator/simt/matrix_steps.h"

namespace coopref::simt {

template <class Visitor>
void for_fields(TensorLayout& layout, Visitor visit) {
  for (std::uint32_t axis = 0; axis < layout.type.rank; ++axis) {
    visit(layout.dimension[axis]);
    visit(layout.span[axis]);
    visit(layout.stride[axis]);
    visit(layout.block_size[axis]);
    visit(layout.offset[axis]);
  }
  visit(layout.clamp_value);
}

template <class Visitor>
void for_fields(TensorView& view, Visitor visit) {
  for (std::uint32_t axis = 0; axis < view.type.rank(); ++axis) {
    visit(view.dimension[axis]);
    visit(view.stride[axis]);
  }
  visit(view.clip.row_offset);
  visit(view.clip.row_span);
  visit(view.clip.column_offset);
  visit(view.clip.column_span);
}

/// Fills in a layout or a view from its registers, whose words `read` gives.
template <class LayoutOrView, class Read>
LayoutOrView read_state(LayoutOrView state, Register first, Read read) {
  for_fields(state, [&]<class Field>(Field& field) { field = static_cast<Field>(read(first++)); });
  return state;
}

}  // namespace coopref::simt
