// Loads, stores, atomics and fences.
#include "emulator/ptx/units/places.h"
#include "emulator/simt/lane_access.h"

namespace coopref::ptx {
namespace {

template <class Visit>
void with_unit(std::uint32_t size, Visit visit) {
  if (size == 4) return visit(std::uint32_t{});
  size == 2 ? visit(std::uint16_t{}) : visit(std::uint8_t{});
}

/// A strong access to global memory waits for those of earlier blocks.
void take_turn(Warp& w, const Row& row, const Order& order) {
  if (order.strong && row.area.buffer) w.s.workgroup.begin_atomic();
}

/// Checks a row, and passes on what its signals carry.
void check_access(Warp& w, const Row& row, const Order& order, bool reads, bool stores,
                  const std::uint8_t* values = nullptr) {
  if (!w.watch) return;
  Signals& signals = w.watch->signals;
  if (order.strong && reads) signals.read(w.s.index(), row.memory(), row.view(), order);
  const Role weak = stores ? Role::store : Role::load;
  const Role strong = stores ? Role::strong_store : Role::strong_load;
  Event event = w.watch->event({w.s.index(), row.lanes}, order.strong ? strong : weak);
  event.narrow = order.strong && !order.wide && row.area.buffer;
  watch_row(w, event, row, values);
  if (order.strong && stores) signals.write(w.s.index(), row.memory(), row.view(), order, reads);
}

}  // namespace

void execute(Warp& w, const step::Load& step) {
  const std::uint32_t size = step.unit * step.values.size();
  Rows rows(w, step.at, w.active(), {size, size, false});
  while (const Row* row = rows.next()) {
    take_turn(w, *row, step.order);
    check_access(w, *row, step.order, true, false);
    const Memory& memory = row->memory();
    with_unit(step.unit, [&](auto unit) {
      const std::uint8_t* bytes = memory.data();
      for (const Register value : step.values) {
        Word* to = w.registers.row(value);
        simt::for_lanes(row->lanes, [&](std::uint32_t lane) {
          std::memcpy(&unit, bytes + row->offsets[lane], sizeof unit);
          to[lane] = unit;
        });
        w.registers.marked()[value] &= ~row->lanes;
        bytes += sizeof unit;
      }
    });
    if (!w.watch) continue;
    for_each_lane(memory.undefined_lanes(row->view()), [&](std::uint32_t lane) {
      for (std::size_t i = 0; i < step.values.size(); ++i) {
        const std::uint64_t offset = row->offsets[lane] + i * step.unit;
        w.registers.put({step.values[i], 32}, lane,
                        simt::read_datum(w.s, memory, offset, step.unit));
      }
    });
  }
  simt::for_lanes(rows.strays(), [&](std::uint32_t lane) {
    for (const Register value : step.values) w.registers.put({value, 32}, lane, {});
  });
  if (step.order.strong) w.note_look();
}

void execute(Warp& w, const step::Store& step) {
  constexpr std::uint32_t longest = 32;
  const std::uint32_t size = step.unit * step.values.size();
  std::array<std::uint8_t, longest * warp_size> values;
  Mask undefined = 0;
  with_unit(step.unit, [&](auto unit) {
    std::uint8_t* to = values.data();
    for (const Register value : step.values) {
      const Word* from = w.registers.row(value);
      for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
        std::memcpy(to + lane * size, from + lane, sizeof unit);
      }
      undefined |= w.registers.marked({value, 1});
      to += sizeof unit;
    }
  });
  w.s.workgroup.note_change();
  Rows rows(w, step.at, w.active(), {size, size, true});
  while (const Row* row = rows.next()) {
    take_turn(w, *row, step.order);
    check_access(w, *row, step.order, false, true, values.data());
    Memory& memory = row->memory();
    row->write(values.data());
    simt::for_lanes(row->lanes & undefined, [&](std::uint32_t lane) {
      w.s.act_as(lane);
      for (std::size_t i = 0; i < step.values.size(); ++i) {
        simt::write_datum(w.s, memory, row->offsets[lane] + i * step.unit, step.unit,
                          w.registers.get({step.values[i], 32}, lane));
      }
    });
  }
}

void execute(Warp& w, const step::Atomic& step) {
  const std::uint32_t size = step.update.size();
  Rows rows(w, step.at, w.active(), {size, size, true});
  const auto give = [&](std::uint32_t lane, const simt::LaneValue& old) {
    if (step.result) w.registers.put({*step.result, 8 * size}, lane, old);
  };
  while (const Row* row = rows.next()) {
    take_turn(w, *row, step.order);
    check_access(w, *row, step.order, true, true);
    simt::for_lanes(row->lanes, [&](std::uint32_t lane) {
      w.s.act_as(lane);
      give(lane, update_element(w, step.update, row->memory(), row->offsets[lane],
                                w.registers.get(step.operand, lane),
                                w.registers.get(step.comparator, lane)));
    });
  }
  simt::for_lanes(rows.strays(), [&](std::uint32_t lane) { give(lane, {}); });
  if (step.result) w.note_look();
}

void execute(Warp& w, const step::Fence& step) {
  if (w.watch) w.watch->causality.fence(w.threads(), step.order);
}

void execute(Warp& w, const step::ProxyFence& step) {
  if (w.watch) w.watch->causality.proxy_fence(w.threads(), step.claim);
}

}  // namespace coopref::ptx
