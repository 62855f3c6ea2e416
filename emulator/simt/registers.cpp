#include "emulator/simt/registers.h"

#include <algorithm>

namespace coopref::simt {

Registers::Registers(const Code& code, std::uint32_t subgroup, Mask present)
    : kernels_(code.kernels),
      lanes_(code.program.launch.subgroup_size),
      length_(row_length(lanes_)),
      subgroup_(subgroup),
      present_(present),
      marked_(code.program.image.size()),
      matrices_(size()) {
  constexpr std::size_t alignment = 64;
  const std::size_t bytes =
      std::size_t{code.window(code.program.regions.size())} * length_ * sizeof(Word);
  std::size_t room = bytes + alignment;
  void* start = storage_.emplace(room).data();
  rows_ = static_cast<Word*>(std::align(alignment, bytes, start, room));

  const Selection all = select(first_lanes(length_));
  for (const Register at : code.initialized) {
    const Initial& initial = code.program.image[at];
    kernels_.fill(row(at), initial.bits, active(all), length_);
    if (initial.matrix) {
      matrices_[at] = initial.matrix;
    } else if (initial.undefined_at) {
      fill({at, 32}, LaneValue::unknown(*initial.undefined_at, initial.bits), select(present));
    }
  }
}

void Registers::fill(Scalar to, const LaneValue& value, const Selection& selection) {
  const Word* const lanes = active(selection);
  for (std::uint32_t i = 0; i < to.words(); ++i) {
    const Register at = to.first + i;
    kernels_.fill(row(at), static_cast<Word>(value.bits >> 32 * i), lanes, length_);
    marked_[at] &= ~selection.lanes;
    if (const auto undefined = static_cast<Word>(value.undefined >> 32 * i)) {
      marked_[at] |= selection.lanes;
      kernels_.fill(undefined_row(at), undefined, lanes, length_);
      kernels_.fill(origin_row(at), value.origin, lanes, length_);
    }
  }
}

void Registers::copy(Register to, Range from, bool has_matrices, const Selection& selection) {
  const Word* const lanes = active(selection);
  for (Register at = from.first; at < from.end(); ++at, ++to) {
    if (has_matrices && matrices_[at]) {
      if (selection.lanes == present_) {
        matrices_[to] = matrices_[at];
      } else {
        copy_matrix(to, matrices_[at], selection.lanes);
      }
      continue;
    }
    kernels_.blend(row(to), row(at), lanes, length_);
    const Mask undefined = marked_[at] & selection.lanes;
    marked_[to] = (marked_[to] & ~selection.lanes) | undefined;
    if (undefined == 0) continue;
    kernels_.blend(undefined_row(to), undefined_row(at), lanes, length_);
    kernels_.blend(origin_row(to), origin_row(at), lanes, length_);
  }
}

void Registers::copy_matrix(Register to, const SharedMatrix& from, Mask lanes) {
  if (!matrices_[to] || matrices_[to] == from || matrices_[to]->kind->type != from->kind->type) {
    return set_matrix(to, from);
  }
  for_lanes(lanes, [&](std::uint32_t lane) {
    for (std::uint32_t i = 0; i < from->kind->lanes.length; ++i) {
      set_component(to, lane, i, as_datum(component(*from, lane, i), from->history));
    }
  });
  matrices_[to]->history.add(from->history);
}

void Registers::spread(Scalar result, std::span<const Scalar> operands,
                       const Selection& selection) {
  std::array<Word, max_lanes> origins{};
  Mask undefined = 0;
  for (const Scalar& operand : operands) {
    for (Register at = operand.first; at < operand.range().end(); ++at) {
      const Mask lanes = marked_[at] & selection.lanes & ~undefined;
      if (lanes != 0)
        kernels_.blend(origins.data(), origin_row(at), select(lanes).row.data(), length_);
      undefined |= lanes;
    }
  }
  for (Register at = result.first; at < result.range().end(); ++at) {
    marked_[at] = (marked_[at] & ~selection.lanes) | undefined;
    if (undefined == 0) continue;
    kernels_.fill(undefined_row(at), static_cast<Word>(result.mask()), selection.row.data(),
                  length_);
    kernels_.blend(origin_row(at), origins.data(), selection.row.data(), length_);
  }
}

void Registers::make_undefined(Register at, Mask lanes, Site origin) {
  for_lanes(lanes, [&](std::uint32_t lane) {
    if (!matrices_[at]) return put({at, 32}, lane, LaneValue::unknown(origin, row(at)[lane]));
    for (std::uint32_t i = 0; i < matrices_[at]->kind->lanes.length; ++i) {
      set_component(at, lane, i,
                    LaneValue::unknown(origin, component(*matrices_[at], lane, i).bits));
    }
  });
}

LaneValue Registers::get_with_marks(Scalar from, std::uint32_t lane) const {
  LaneValue value{bits(from, lane)};
  for (std::uint32_t i = from.words(); i-- > 0;) {
    if (!has_lane(marked_[from.first + i], lane)) continue;
    value.undefined |= Bits{undefined_row(from.first + i)[lane]} << 32 * i & from.mask();
    value.origin = origin_row(from.first + i)[lane];
  }
  return value;
}

void Registers::put_with_marks(Scalar to, std::uint32_t lane, const LaneValue& value) {
  for (std::uint32_t i = 0; i < to.words(); ++i) {
    const Register at = to.first + i;
    row(at)[lane] = static_cast<Word>(value.bits >> 32 * i);
    marked_[at] &= ~lane_bit(lane);
    if (const auto undefined = static_cast<Word>(value.undefined >> 32 * i)) {
      marked_[at] |= lane_bit(lane);
      undefined_row(at)[lane] = undefined;
      origin_row(at)[lane] = value.origin;
    }
  }
}

Element Registers::component(const MatrixValue& matrix, std::uint32_t lane,
                             std::uint32_t index) const {
  const LaneLayout& layout = matrix.kind->lanes;
  if (!matrix.whole) return matrix.components[lane * layout.length + index];
  return matrix.whole->elements[layout.element(invocation(*matrix.kind, lane), index)];
}

void Registers::set_component(Register at, std::uint32_t lane, std::uint32_t index,
                              const LaneValue& value) {
  const MatrixKind& kind = *matrix(at)->kind;
  SharedMatrix& own = matrices_[at];
  // It stays whole where no other invocation holds the element, and nothing is undefined.
  if (own->whole && (kind.type.scope != Scope::subgroup || kind.lanes.has_copies(kind.type) ||
                     own->whole->elements.has_tolerance() || value.undefined != 0)) {
    SharedMatrix split = new MatrixValue(kind, own->history);
    split->components.reserve(lanes_ * kind.lanes.length);
    for (std::uint32_t each = 0; each < lanes_; ++each) {
      for (std::uint32_t i = 0; i < kind.lanes.length; ++i) {
        split->components.push_back(component(*own, each, i));
      }
    }
    own = std::move(split);
  } else if (own->holders != 1U) {
    own = share(*own);
  }
  if (value.undefined != 0) own->history.origin = value.origin;
  if (own->whole) return own->whole->elements.set(kind.lanes.element(lane, index), {value.bits});
  own->components[lane * kind.lanes.length + index] = as_element(value);
}

void Registers::record(std::vector<Word>& state) const {
  state.insert(state.end(), row(0), row(size()));
  for (const SharedMatrix& matrix : matrices_) {
    const auto address = reinterpret_cast<std::uintptr_t>(matrix.get());
    if (matrix)
      state.insert(state.end(), {static_cast<Word>(address), static_cast<Word>(address >> 32)});
  }
}

void Registers::lacks_matrix() {
  throw InvalidInput("the program uses a matrix where it has none");
}

}  // namespace coopref::simt
