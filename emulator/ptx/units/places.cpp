#include "emulator/ptx/units/places.h"

#include "emulator/simt/lane_access.h"

namespace coopref::ptx {
namespace {

constexpr Bits low_word = 0xFFFFFFFF;

/// What turns an address of the space into a generic one.
std::pair<Bits, Bits> mask_and_window(Space space) {
  if (space == Space::shared || space == Space::cluster) return {low_word, window::shared};
  if (space == Space::local) return {low_word, window::local};
  if (space == Space::parameter) return {low_word, window::parameters};
  return {~Bits{0}, 0};
}

/// The one that the address lies in, or else one that it has strayed from.
Area area_near(Warp& w, Bits address) {
  Grid& grid = w.cluster.grid;
  const Bits high = address & ~low_word;
  if (high == window::shared) {
    const Bits rank = (address & low_word) >> window::rank_shift;
    Block& block = rank < w.cluster.blocks.size() ? w.cluster.blocks[rank] : w.block;
    return {&block.shared, high + (Bits{block.rank} << window::rank_shift) + window::first_shared,
            block.shared.size(), nullptr, &block};
  }
  if (high == window::local) {
    const std::uint32_t size = grid.layout.entry.local_bytes;
    return {.memory = &w.block.local, .start = high, .size = size, .lane_pitch = size};
  }
  if (high == window::parameters) return {&grid.parameters, high, grid.parameters.size()};
  Buffer* buffer = grid.buffer_near(address);
  if (!buffer) return {};
  return {&buffer->memory, buffer->address, buffer->memory.size(), buffer};
}

std::string describe_stray(Warp& w, Area area, Bits address, const Extent& extent) {
  constexpr Bits near = 1 << 16;
  const std::string_view verb = extent.writes ? "writes" : "reads";
  if (area.memory && area.holds(address, extent.size)) {
    return fmt::format("writes {}, which is constant", area.memory->name());
  }
  if (!area.memory || (area.buffer && address - area.start > area.size + near)) {
    area = area_near(w, address + near);
    if (!area.buffer || area.start < address) {
      return fmt::format("{} the address {:#x}, which lies in no allocation", verb, address);
    }
  }
  const auto offset = area.buffer ? static_cast<std::int64_t>(address - area.start)
                                  : static_cast<std::int32_t>(address - area.start);
  return fmt::format("{} bytes {} to {} of {}, which has {}", verb, offset,
                     offset + static_cast<std::int64_t>(extent.size) - 1, area.memory->name(),
                     area.size);
}

bool admits(const Area& area, Bits address, const Extent& extent) {
  return area.memory && area.holds(address, extent.size) &&
         (!extent.writes || area.memory->writable());
}

bool is_watched(Warp& w, const Event& event, const Area& area) {
  if (area.buffer) return area.buffer->is_watched(writes(event.role));
  if (!area.owner) return false;
  const Actor actor = event.source.actor;
  if (area.owner != &w.block || actor == Actor::bulk_read || actor == Actor::mbarrier) {
    w.watch->visit(event, area.owner->rank);
  }
  return true;
}

/// A size that the compiler knows makes a copy one instruction.
template <class Visit>
void with_size(std::uint32_t size, Visit visit) {
  if (size == 16) return visit(std::integral_constant<std::uint32_t, 16>());
  if (size == 8) return visit(std::integral_constant<std::uint32_t, 8>());
  size == 4 ? visit(std::integral_constant<std::uint32_t, 4>()) : visit(size);
}

}  // namespace

void Row::read(std::uint8_t* values, std::uint32_t pitch) const {
  with_size(size, [&, bytes = memory().data()](auto count) {
    simt::for_lanes(lanes, [=, this](auto lane) {
      std::memcpy(values + lane * pitch, bytes + offsets[lane], count);
    });
  });
}

void Row::write(const std::uint8_t* values) const {
  memory().will_write(view());
  with_size(size, [&, bytes = memory().data()](auto count) {
    simt::for_lanes(lanes, [=, this](auto lane) {
      std::memcpy(bytes + offsets[lane], values + lane * count, count);
    });
  });
  memory().define(view());
}

Bits address_in(const Warp& w, const AddressOperand& at, std::uint32_t lane) {
  const auto [mask, first] = mask_and_window(at.space);
  return ((w.defined(at.base, lane, "the address") + at.offset) & mask) | first;
}

std::optional<Location> locate(Warp& w, std::uint32_t lane, Bits address, const Extent& extent) {
  const Area area = area_near(w, address);
  w.s.act_as(lane);
  if (!admits(area, address, extent)) {
    if (w.watch && w.watch->is_news(Rule::out_of_bounds)) {
      w.context.report(Rule::out_of_bounds, describe_stray(w, area, address, extent));
    }
    return std::nullopt;
  }
  if (address % extent.alignment != 0 && w.watch && w.watch->is_news(Rule::misaligned)) {
    w.context.report(Rule::misaligned,
                     fmt::format("the address of byte {} of {} is no multiple of {}",
                                 address - area.start, area.memory->name(), extent.alignment));
  }
  const std::uint64_t thread = w.index * warp_size + lane % warp_size;
  return Location{area, address - area.start + thread * area.lane_pitch};
}

Location locate_shared(Warp& w, std::uint32_t lane, const AddressOperand& at,
                       const Extent& extent) {
  const Bits address = address_in(w, at, lane);
  const Area area = area_near(w, address);
  if (!area.owner) w.refuse(lane, fmt::format("{:#x} is no address of shared memory", address));
  if (!admits(area, address, extent)) {
    w.s.act_as(lane);
    w.context.fail(Rule::out_of_bounds, describe_stray(w, area, address, extent));
  }
  return *locate(w, lane, address, extent);
}

Rows::Rows(Warp& w, const AddressOperand& at, Mask lanes, const Extent& extent)
    : w_(w), extent_(extent), rest_(lanes) {
  if (const Mask undefined = w.registers.marked(at.base.range()) & lanes) {
    address_in(w, at, simt::first_lane(undefined));
  }
  const auto [mask, first] = mask_and_window(at.space);
  const Word* __restrict low = w.registers.row(at.base.first);
  const Word* __restrict high = w.registers.row(at.base.width > 32 ? at.base.first + 1 : 0);
  const Bits offset = at.offset;
  for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
    addresses_[lane] = (((Bits{high[lane]} << 32 | low[lane]) + offset) & mask) | first;
  }
  row_.size = extent.size;
}

const Row* Rows::next() {
  for (; rest_ != 0; rest_ &= rest_ - 1) {
    const std::uint32_t first = simt::first_lane(rest_);
    const std::optional<Location> found = locate(w_, first, addresses_[first], extent_);
    if (!found) {
      strays_ |= simt::lane_bit(first);
      continue;
    }
    const Area& area = row_.area = found->area;
    const Bits start = area.start, last = area.size - extent_.size, odd = extent_.alignment - 1;
    // These bits are 0 for an address that is aligned and inside, and take no branch to compute.
    const auto fault = [&](Bits address) {
      return ((address - start) | (last - (address - start))) >> 63 | (address & odd);
    };
    Bits any_fault = 0;
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
      row_.offsets[lane] = addresses_[lane] - start;
      any_fault |= fault(addresses_[lane]);
    }
    Mask outside = 0;
    simt::for_lanes(any_fault != 0 ? rest_ : 0, [&](std::uint32_t lane) {
      outside |= Mask{fault(addresses_[lane]) != 0} << lane;
    });
    for (std::uint32_t lane = 0; area.lane_pitch != 0 && lane < warp_size; ++lane) {
      row_.offsets[lane] += std::uint64_t{w_.index * warp_size + lane} * area.lane_pitch;
    }
    row_.lanes = (rest_ & ~outside) | simt::lane_bit(first);
    rest_ &= ~row_.lanes;
    return &row_;
  }
  return nullptr;
}

void watch_row(Warp& w, const Event& event, const Row& row, const std::uint8_t* values) {
  if (is_watched(w, event, row.area)) w.watch->touch(event, row.memory(), row.view(), values);
}

void watch_runs(Warp& w, const Event& event, const Area& area,
                std::span<const std::uint64_t> offsets, std::uint32_t size,
                const std::uint8_t* values) {
  if (size == 0 || !is_watched(w, event, area)) return;
  w.watch->touch(event, *area.memory, offsets, size, 1, values);
}

void copy_bytes(Warp& w, Memory& to, std::uint64_t to_offset, const Memory& from,
                std::uint64_t from_offset, std::uint64_t size) {
  if (!w.watch || from.is_defined(from_offset, size)) {
    to.will_write(to_offset, size);
    std::memmove(to.data() + to_offset, from.data() + from_offset, size);
    return to.define(to_offset, size);
  }
  for (std::uint64_t i = 0; i < size; ++i) {
    simt::write_datum(w.s, to, to_offset + i, 1, simt::read_datum(w.s, from, from_offset + i, 1));
  }
}

simt::LaneValue update_element(Warp& w, const Update& update, Memory& memory, std::uint64_t offset,
                               const simt::LaneValue& operand, const simt::LaneValue& comparator) {
  const simt::LaneValue old = simt::read_datum(w.s, memory, offset, update.size());
  simt::LaneValue next{update(memory.storage(), old.bits, operand.bits, comparator.bits)};
  for (const simt::LaneValue* source : {&old, &operand, &comparator}) {
    const bool matters = source != &old || !update.replaces();
    if (matters && source->undefined != 0)
      next = simt::LaneValue::unknown(source->origin, next.bits);
  }
  simt::write_datum(w.s, memory, offset, update.size(), next);
  if (next.bits != old.bits) w.s.workgroup.note_change();
  return old;
}

}  // namespace coopref::ptx
