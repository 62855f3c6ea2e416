#include "emulator/spirv/registers.h"

#include <algorithm>

namespace coopref::spirv {

Registers::Registers(std::vector<Register> image, std::uint32_t lanes, std::uint32_t subgroup)
    : cells_(std::move(image)),
      rows_(static_cast<Bits*>(std::calloc(cells_.size() * lanes + 1, sizeof(Bits)))),
      lanes_(lanes),
      subgroup_(subgroup) {
  if (!rows_) throw std::bad_alloc();
}

const Bits* Registers::values(Cell cell, LaneValues& spare) const {
  if (cells_[cell].varies) return row(cell);
  std::fill_n(spare.begin(), lanes_, cells_[cell].value);
  return spare.data();
}

Mask Registers::agreeing(Cell cell, Mask lanes) const {
  if (!cells_[cell].varies) return lanes;
  const Bits* values = row(cell);
  const Bits first = values[first_lane(lanes)];
  Mask same = 0;
  for (std::uint32_t lane = lanes_; lane-- > 0;) same = same << 1 | Mask{values[lane] == first};
  return same & lanes;
}

Mask Registers::truth(Cell cell) const {
  if (!cells_[cell].varies) return cells_[cell].value != 0 ? ~Mask{0} : 0;
  const Bits* values = row(cell);
  Mask lanes = 0;
  for (std::uint32_t lane = lanes_; lane-- > 0;) lanes = lanes << 1 | Mask{values[lane] != 0};
  return lanes;
}

Bits* Registers::open(Cell cell, Mask undefined, Mask keep) {
  Register& to = cells_[cell];
  if (keep != 0 && !to.varies) std::fill_n(row(cell), lanes_, to.value);
  to.varies = true;
  to.undefined = (to.undefined & keep) | (undefined & ~keep);
  return row(cell);
}

void Registers::merge(Cell cell, Bits value, Mask undefined, Mask keep) {
  Register& to = cells_[cell];
  if (!to.varies && to.value == value) {
    to.undefined = (to.undefined & keep) | (undefined & ~keep);
    return;
  }
  Bits* out = open(cell, undefined, keep);
  for_lanes(first_lanes(lanes_) & ~keep, [&](std::uint32_t lane) { out[lane] = value; });
}

void Registers::set_each(Cell cell, const Bits* values, Mask undefined, Mask keep) {
  Bits* out = open(cell, undefined, keep);
  if (keep == 0) {
    std::memmove(out, values, lanes_ * sizeof(Bits));
  } else {
    for_lanes(first_lanes(lanes_) & ~keep, [&](std::uint32_t lane) { out[lane] = values[lane]; });
  }
}

void Registers::make_undefined(Cell cell, Mask lanes) {
  if (!cells_[cell].matrix) {
    cells_[cell].undefined |= lanes;
    return;
  }
  for_lanes(lanes, [&](std::uint32_t lane) {
    for (Element& element : components(cell, lane)) element.leeway.undefined = true;
  });
}

void Registers::set_matrix(Cell cell, SharedMatrix matrix, Mask keep) {
  SharedMatrix& to = cells_[cell].matrix;
  if (keep == 0 || !to || to == matrix) {
    to = std::move(matrix);
    return;
  }
  for_lanes(first_lanes(lanes_) & ~keep, [&](std::uint32_t lane) {
    const std::span<Element> own = components(cell, lane);
    for (std::uint32_t i = 0; i < own.size(); ++i) own[i] = component(*matrix, lane, i);
  });
}

Element Registers::component(const MatrixValue& matrix, std::uint32_t lane,
                             std::uint32_t index) const {
  const LaneLayout& layout = matrix.type->lanes;
  if (!matrix.whole) return matrix.components[lane * layout.length + index];
  return matrix.whole->elements[layout.element(invocation(*matrix.type, lane), index)];
}

std::span<Element> Registers::components(Cell cell, std::uint32_t lane) {
  SharedMatrix& matrix = cells_[cell].matrix;
  const std::uint32_t length = matrix->type->lanes.length;
  if (matrix->whole) {
    auto own = std::make_shared<MatrixValue>(matrix->type);
    own->components.reserve(lanes_ * length);
    for (std::uint32_t each = 0; each < lanes_; ++each) {
      for (std::uint32_t i = 0; i < length; ++i) {
        own->components.push_back(component(*matrix, each, i));
      }
    }
    matrix = std::move(own);
  } else if (matrix.use_count() > 1) {
    matrix = std::make_shared<MatrixValue>(*matrix);
  }
  return std::span(matrix->components).subspan(lane * length, length);
}

}  // namespace coopref::spirv
