// The tensor memory accelerator in tiled mode (ISA 5.5.3).
#include "emulator/ptx/tensor_map.h"
#include "emulator/ptx/units/copies.h"
#include "emulator/simt/lane_access.h"
#include "emulator/support/multiples.h"

namespace coopref::ptx {
namespace {

constexpr std::uint32_t chunk_size = 16;  // a swizzle keeps so many bytes together
constexpr std::uint32_t longest_line = 256 * 8;

/// The box of a tensor that one copy moves, as lines along the innermost dimension.
class Box {
 public:
  /// The bytes from `first` to `end` of a line lie inside the tensor, at `address`.
  struct Line {
    std::uint32_t first = 0, end = 0;
    Bits address = 0;
  };

  Box(const TensorMap& its_map, const std::array<std::int64_t, TensorMap::max_rank>& corner)
      : map(its_map),
        line_size(map.box[0] * map.element_size()),
        // Lines that are shorter than the swizzle lie as far apart as it is wide (seen on an H100).
        pitch(std::max(line_size, map.swizzle_width())),
        width_(std::max(map.swizzle_width(), chunk_size)),
        corner_(corner) {
    for (std::uint32_t axis = 1; axis < map.rank; ++axis) lines *= count(axis);
  }

  const TensorMap map;
  const std::uint32_t line_size, pitch;
  std::uint64_t lines = 1;

  Line line(std::uint32_t index) const {
    Bits address = map.address;
    for (std::uint32_t axis = 1; axis < map.rank; index /= count(axis++)) {
      const std::int64_t at = corner_[axis] + index % count(axis) * map.element_strides[axis];
      if (static_cast<Bits>(at) >= map.extents[axis]) return {};
      address += at * map.strides[axis - 1];
    }
    const auto inside = [&](std::int64_t at) {
      return static_cast<std::uint32_t>(std::clamp<std::int64_t>(at - corner_[0], 0, map.box[0]));
    };
    const std::uint32_t first = inside(0), end = inside(static_cast<std::int64_t>(map.extents[0]));
    const std::uint32_t size = map.element_size();
    return {first * size, end * size, address + (corner_[0] + first) * size};
  }

  /// Where a byte of a line lies, in a box that starts at this offset of shared memory.
  std::uint64_t place(std::uint64_t start, std::uint32_t index, std::uint32_t byte) const {
    const std::uint32_t address = window::first_shared + start + index * pitch + byte;
    return swizzled(address, width_) - window::first_shared;
  }

  /// Calls `visit(offsets, size)` with the runs of shared memory that it fills.
  template <class Visit>
  void with_runs(std::uint64_t start, Visit visit) const {
    if (pitch == line_size) return visit(std::span<const std::uint64_t>(&start, 1), lines * pitch);
    std::vector<std::uint64_t> offsets;
    for (std::uint32_t index = 0; index < lines; ++index) {
      for (std::uint32_t byte = 0; byte < line_size; byte += chunk_size) {
        offsets.push_back(place(start, index, byte));
      }
    }
    visit(offsets, chunk_size);
  }

 private:
  std::uint32_t count(std::uint32_t axis) const {
    return divide_up(map.box[axis], std::uint32_t{map.element_strides[axis]});
  }

  std::uint32_t width_;  // of the swizzle
  std::array<std::int64_t, TensorMap::max_rank> corner_;
};

/// Calls `visit(byte, size)` for the part of each chunk that lies inside the tensor.
template <class Visit>
void for_chunks(const Box::Line& line, Visit visit) {
  for (std::uint32_t byte = line.first, next = 0; byte < line.end; byte = next) {
    next = std::min(line.end, (byte / chunk_size + 1) * chunk_size);
    visit(byte, next - byte);
  }
}

/// A map of this type rounds to nearest even as it loads. An H100 flushes nothing, for any type.
void round_to_tf32(std::span<std::uint8_t> bytes) {
  for (std::size_t i = 0; i < bytes.size(); i += 4) {
    write_bits(&bytes[i], 4,
               from_double(Type::tf32, to_double(Type::f32, read_bits(&bytes[i], 4))));
  }
}

void load_box(Warp& w, std::uint32_t lane, const Box& box, BulkCopy& copy, const Location& to) {
  constexpr std::uint16_t nan_fill = 0x7FF7;  // in every two bytes, whatever the type
  Memory& shared = to.memory();
  box.with_runs(to.offset, [&](std::span<const std::uint64_t> offsets, std::uint32_t size) {
    if (w.watch) watch_runs(w, copy.event(Role::store), to.area, offsets, size);
    for (const std::uint64_t offset : offsets) shared.define(offset, size);
  });
  std::array<std::uint16_t, longest_line / 2> buffer;
  auto* const values = reinterpret_cast<std::uint8_t*>(buffer.data());
  for (std::uint32_t index = 0; index < box.lines; ++index) {
    const Box::Line line = box.line(index);
    const std::uint32_t size = line.end - line.first;
    const auto from = size == 0 ? std::nullopt : locate(w, lane, line.address, {size, 1, false});
    if (!from || size != box.line_size) {
      std::fill_n(buffer.begin(), box.line_size / 2,
                  box.map.fill == TensorMap::Fill::nan ? nan_fill : 0);
    }
    if (from) {
      if (w.watch) watch_run(w, copy.event(Role::load), *from, size);
      std::memcpy(values + line.first, from->data(), size);
      if (box.map.element >= TensorMap::Element::tf32) round_to_tf32({values + line.first, size});
    }
    for (std::uint32_t byte = 0; byte < box.line_size; byte += chunk_size) {
      std::memcpy(shared.data() + box.place(to.offset, index, byte), values + byte, chunk_size);
    }
    if (!w.watch || !from || from->memory().is_defined(from->offset, size)) continue;
    for (std::uint32_t i = 0; i < size; ++i) {
      const simt::LaneValue value = simt::read_datum(w.s, from->memory(), from->offset + i, 1);
      shared.set_undefined(box.place(to.offset, index, line.first + i), 1, value.undefined,
                           value.origin);
    }
  }
  copy.complete(box.lines * box.line_size);
}

ScalarType scalar_type(const TensorMap& map) {
  using enum TensorMap::Element;
  const std::uint32_t width = 8 * map.element_size();
  if (map.element < f16)
    return {map.element == s32 || map.element == s64 ? Type::s32 : Type::u32, width};
  if (map.element == f16 || map.element == bf16)
    return {map.element == f16 ? Type::f16 : Type::bf16, width};
  return {map.element == f64 ? Type::f64 : Type::f32, width};
}

void store_box(Warp& w, std::uint32_t lane, const Box& box, BulkCopy& copy, const Location& from,
               std::optional<Reduction> reduction) {
  std::optional<Update> update;
  if (reduction) update.emplace(*reduction, scalar_type(box.map));
  box.with_runs(from.offset, [&](std::span<const std::uint64_t> offsets, std::uint32_t size) {
    if (w.watch) watch_runs(w, copy.event(Role::load), from.area, offsets, size);
  });
  for (std::uint32_t index = 0; index < box.lines; ++index) {
    Box::Line line = box.line(index);
    if (line.first == line.end) continue;
    // An H100 clips only between chunks, and so may write past the end of a line.
    line.end = round_up(line.end, chunk_size);
    const auto to = locate(w, lane, line.address, {line.end - line.first, 1, true});
    if (!to) continue;
    if (w.watch) {
      // CUTLASS has all lanes of a warp issue one store, so the values tell what kind of race it
      // is.
      std::array<std::uint8_t, longest_line> values;
      for_chunks(line, [&](std::uint32_t byte, std::uint32_t size) {
        std::memcpy(&values[byte], from.memory().data() + box.place(from.offset, index, byte),
                    size);
      });
      watch_run(w, copy.event(update ? Role::strong_store : Role::store), *to,
                line.end - line.first, &values[line.first]);
    }
    for_chunks(line, [&](std::uint32_t byte, std::uint32_t size) {
      deliver(w, update, to->memory(), to->offset + byte - line.first, from.memory(),
              box.place(from.offset, index, byte), size);
    });
  }
  copy.complete(box.lines * box.line_size);
}

Box read_box(Warp& w, std::uint32_t lane, const step::CopyTensor& step, const Location& at) {
  TensorMap map;
  std::memcpy(&map, at.data(), sizeof map);
  map.rank = std::max<std::uint8_t>(map.rank, 1);  // tensormap.replace counts from 0
  if (const auto problem = map.problem()) w.refuse(lane, "the tensor map is invalid: " + *problem);
  if (map.rank != step.coordinates.size()) {
    w.refuse(lane, fmt::format("gives {} coordinates to a tensor map of rank {}",
                               step.coordinates.size(), map.rank));
  }
  if (map.interleave != TensorMap::Interleave::none) {
    throw Unsupported(fmt::format("{}: coopref lacks interleaved tensor maps",
                                  w.context.describe_site(w.context.site)));
  }
  std::array<std::int64_t, TensorMap::max_rank> corner{};
  for (std::uint32_t axis = 0; axis < map.rank; ++axis) {
    corner[axis] =
        static_cast<std::int32_t>(w.defined({step.coordinates[axis], 32}, lane, "a coordinate"));
    if (corner[axis] < 0 && !step.completion.mbarrier) {
      w.refuse(lane, fmt::format("a store cannot start at the coordinate {}", corner[axis]));
    }
  }
  if (corner[0] * map.element_size() % chunk_size != 0) {
    w.context.report(
        Rule::misaligned,
        fmt::format("the box starts at element {} of its lines, which is no multiple of 16 bytes",
                    corner[0]));
  }
  return {map, corner};
}

}  // namespace

void execute(Warp& w, const step::CopyTensor& step) {
  simt::for_lanes(w.active(), [&](std::uint32_t lane) {
    const Bits address = address_in(w, step.map, lane);
    const auto map = locate(w, lane, address, {sizeof(TensorMap), 64, false});
    if (!map) w.refuse(lane, "the tensor map lies in no allocation");
    const auto watch_map = [&](const BulkCopy& copy) {
      if (!w.watch) return;
      Event event = copy.event(Role::load);
      event.proxy = Proxy::tensor_map;
      event.map_acquired = w.watch->causality.map_acquired(w.s.index(), lane, address);
      watch_run(w, event, *map, sizeof(TensorMap));
    };
    const Box box = read_box(w, lane, step, *map);
    const bool loads = step.completion.mbarrier.has_value();
    const Location at = locate_shared(w, lane, step.box, {box.lines * box.pitch, 128, loads});
    if (at.offset % 128 != 0) w.refuse(lane, "the box must start at a multiple of 128 bytes");
    if (loads) {
      return for_receivers(w, lane, step.completion, at, [&](BulkCopy& copy, const Location& to) {
        watch_map(copy);
        load_box(w, lane, box, copy, to);
      });
    }
    BulkCopy copy(w, lane, std::nullopt);
    watch_map(copy);
    store_box(w, lane, box, copy, at, step.reduction);
  });
}

void execute(Warp& w, const step::CopyTensorMap& step) {
  if (!w.gather(whole_warp)) return;
  constexpr std::uint32_t size = sizeof(TensorMap);
  const std::uint32_t lane = simt::first_lane(w.active());
  const Location from = locate_shared(w, lane, step.from, {size, 64, false});
  const auto to = locate(w, lane, address_in(w, step.to, lane), {size, 64, true});
  if (!to) return;
  if (w.watch) {
    Event event = w.watch->event(w.threads(), Role::load);
    event.collective = true;
    event.proxy = Proxy::any;
    watch_run(w, event, from, size);
    event.role = Role::store;
    watch_run(w, event, *to, size);
  }
  w.s.workgroup.note_change();
  copy_bytes(w, to->memory(), to->offset, from.memory(), from.offset, size);
}

void execute(Warp& w, const step::AcquireTensorMap& step) {
  for (Mask rest = w.watch ? w.active() : 0, same = 0; rest != 0; rest &= ~same) {
    same = w.registers.agreeing(step.at.base.range(), rest);
    w.watch->causality.acquire_map({w.s.index(), same},
                                   address_in(w, step.at, simt::first_lane(same)));
  }
}

}  // namespace coopref::ptx
