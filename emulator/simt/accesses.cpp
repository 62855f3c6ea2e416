// Loads and stores. Lanes whose bytes all lie within one memory move as a row, the others singly.
#include "emulator/simt/execute.h"
#include "emulator/simt/lane_access.h"

namespace coopref::simt {
namespace {

using Offsets = std::array<Word, max_lanes>;

/// Calls `row(memory, lanes, offsets)` for such groups, and `single(lane)` for the other lanes.
template <class Move, class Row, class Single>
void for_rows(Subgroup& s, const Move& step, bool writes, Row row, Single single) {
  constexpr std::uint64_t reach = std::uint64_t{1} << 31;
  const Registers& registers = s.registers;
  const Register pointer = step.at.pointer;
  s.require_defined_pointer(pointer);
  for (Mask rest = s.active(); rest != 0;) {
    const std::uint32_t first = first_lane(rest);
    s.act_as(first);
    const Bits address = registers.bits({pointer, 64}, first);
    const auto [memory, offset] = s.workgroup.locate(address, writes);
    const Bits start = address - offset;
    alignas(64) Offsets offsets;
    Mask inside = 0;
    if (step.extent <= std::min(memory->size(), reach)) {
      // A row's offsets must stay within 32 bits.
      const auto limit = static_cast<Word>(
          std::min({memory->size() - step.extent, reach, Bits{~static_cast<Word>(start)}}));
      inside =
          rest & registers.kernels().locate(registers.row(pointer), start, limit, step.at.alignment,
                                            offsets.data(), registers.length());
    }
    if (has_lane(inside, first)) {
      row(*memory, inside, offsets);
    } else {
      single(first);
      inside = lane_bit(first);
    }
    rest &= ~inside;
  }
}

const Word* moved_on(const Subgroup& s, const Offsets& offsets, std::uint64_t distance,
                     Offsets& spare) {
  if (distance == 0) return offsets.data();
  for (std::uint32_t lane = 0; lane < s.registers.length(); ++lane) {
    spare[lane] = offsets[lane] + static_cast<Word>(distance);
  }
  return spare.data();
}

bool is_watched(const Subgroup& s, const Memory& memory) {
  return s.context.races && memory.watched();
}

Access access_by(const Subgroup& s, const MemoryOperand& at, std::uint32_t lane = Agent::all) {
  return {{s.context.agent.workgroup, s.index(), lane}, s.context.site, at.coherence};
}

void report_races(Subgroup& s, const Memory& memory, Races races) {
  if (!races.empty()) s.context.report(memory, races);
}

void gather(Registers& registers, const Run& run, const std::uint8_t* bytes, const Word* offsets,
            const Selection& selection) {
  const RowKernels& kernels = registers.kernels();
  const Register first = run.fields.front().value.first,
                 end = run.fields.back().value.range().end();
  const Word* active = registers.active(selection);
  const std::uint32_t length = registers.length();
  if (run.size == sizeof(Word) * (end - first) && (end - first) % 4 == 0) {
    for (Register at = first; at < end; at += 4, bytes += 4 * sizeof(Word))
      kernels.gather_four(registers.row(at), bytes, offsets, active, length);
  } else {
    for (const auto& [value, offset] : run.fields) {
      for (std::uint32_t i = 0; i < value.words(); ++i) {
        kernels.gather(registers.row(value.first + i), bytes + offset + 4 * i, offsets,
                       std::min(value.width / 8, 4U), active, length);
      }
    }
  }
  for (Register at = first; at < end; ++at) registers.marked()[at] &= ~selection.lanes;
}

void load_row(Subgroup& s, const Load& step, const Memory& memory, const Selection& selection,
              const Offsets& starts) {
  Registers& registers = s.registers;
  for (const Run& run : step.runs) {
    Offsets spare;
    const LaneRow<Word> row{selection.lanes, moved_on(s, starts, run.offset, spare), run.size};
    if (is_watched(s, memory)) {
      report_races(s, memory, s.context.races->read(memory, access_by(s, step.at), row));
    }
    gather(registers, run, memory.data(), row.offsets, selection);
    if (!s.context.options().checks) continue;
    for_lanes(static_cast<Mask>(memory.undefined_lanes(row)), [&](std::uint32_t lane) {
      for (const auto& [value, offset] : run.fields) {
        registers.put(value, lane,
                      read_datum(s, memory, row.offsets[lane] + offset, value.width / 8));
      }
    });
  }
}

void load_single(Subgroup& s, const Load& step, std::uint32_t lane) {
  const LaneAccess access(s, step.at, lane, false);
  const Memory& memory = access.memory();
  for (const Run& run : step.runs) {
    for (const Run::Field& field : run.fields) {
      const std::uint32_t size = field.value.width / 8;
      const auto offset = access.find(run.offset + field.offset, size);
      if (offset && is_watched(s, memory)) {
        report_races(
            s, memory,
            s.context.races->read(memory, access_by(s, step.at, lane), Lines{*offset, size}));
      }
      s.registers.put(field.value, lane,
                      offset ? read_datum(s, memory, *offset, size) : LaneValue{});
    }
  }
}

using PackedRuns = std::array<std::uint8_t, max_lanes * Run::max_size>;

/// The bytes of a run, lane by lane.
const std::uint8_t* packed(const Registers& registers, const Run& run, PackedRuns& spare) {
  if (run.size == sizeof(Word) && run.fields.size() == 1) {
    return reinterpret_cast<const std::uint8_t*>(registers.row(run.fields.front().value.first));
  }
  for (const auto& [value, offset] : run.fields) {
    for (std::uint32_t lane = 0; lane < registers.lanes(); ++lane) {
      write_bits(&spare[lane * run.size + offset], value.width / 8, registers.bits(value, lane));
    }
  }
  return spare.data();
}

void scatter(const Memory& memory, const LaneRow<Word>& row, const std::uint8_t* values) {
  const auto each = [&, bytes = memory.data()](auto size) {
    for_lanes(static_cast<Mask>(row.lanes), [&](std::uint32_t lane) {
      std::memcpy(bytes + row.offsets[lane], values + lane * size, size);
    });
  };
  if (row.size == 2) return each(std::integral_constant<std::size_t, 2>());
  if (row.size == 4) return each(std::integral_constant<std::size_t, 4>());
  each(std::size_t{row.size});
}

void store_row(Subgroup& s, const Store& step, Memory& memory, Mask lanes, const Offsets& starts) {
  const Registers& registers = s.registers;
  for (const Run& run : step.runs) {
    Offsets spare;
    PackedRuns spare_values;
    const LaneRow<Word> row{lanes, moved_on(s, starts, run.offset, spare), run.size};
    const std::uint8_t* values = packed(registers, run, spare_values);
    if (is_watched(s, memory)) {
      report_races(s, memory, s.context.races->write(memory, access_by(s, step.at), row, values));
    }
    Mask undefined = s.undefined_branches.lanes();
    for (const Run::Field& field : run.fields) undefined |= registers.marked(field.value.range());
    if ((undefined & lanes) == 0) {
      memory.will_write(row);
      scatter(memory, row, values);
      memory.define(row);
      continue;
    }
    for_lanes(lanes, [&](std::uint32_t lane) {
      s.act_as(lane);
      for (const auto& [value, offset] : run.fields) {
        write_datum(s, memory, row.offsets[lane] + offset, value.width / 8,
                    s.undefined_branches.stored(lane, registers.get(value, lane)));
      }
    });
  }
}

void store_single(Subgroup& s, const Store& step, std::uint32_t lane) {
  const LaneAccess access(s, step.at, lane, true);
  Memory& memory = access.memory();
  for (const Run& run : step.runs) {
    for (const Run::Field& field : run.fields) {
      const std::uint32_t size = field.value.width / 8;
      const auto offset = access.find(run.offset + field.offset, size);
      if (!offset) continue;
      const LaneValue value = s.undefined_branches.stored(lane, s.registers.get(field.value, lane));
      if (is_watched(s, memory)) {
        report_races(
            s, memory,
            s.context.races->write(memory, access_by(s, step.at, lane), Lines{*offset, size},
                                   reinterpret_cast<const std::uint8_t*>(&value.bits)));
      }
      write_datum(s, memory, *offset, size, value);
    }
  }
}

}  // namespace

void execute(Subgroup& s, const Load& step) {
  for_rows(
      s, step, false,
      [&](const Memory& memory, Mask lanes, const Offsets& offsets) {
        Selection some;
        if (lanes != s.active()) s.registers.select(some, lanes);
        load_row(s, step, memory, lanes == s.active() ? s.selection() : some, offsets);
      },
      [&](std::uint32_t lane) { load_single(s, step, lane); });
  if (step.done) s.registers.fill({*step.done, 1}, {1}, s.selection());
}

void execute(Subgroup& s, const Store& step) {
  s.workgroup.note_change();
  for_rows(
      s, step, true,
      [&](Memory& memory, Mask lanes, const Offsets& offsets) {
        store_row(s, step, memory, lanes, offsets);
      },
      [&](std::uint32_t lane) { store_single(s, step, lane); });
}

void execute(Subgroup& s, const ArrayLength& step) {
  const Bits address = s.registers.bits({step.pointer, 64}, first_lane(s.active()));
  const std::uint64_t size = s.workgroup.locate(address, false).memory->size();
  const Bits count = size < step.offset ? 0 : (size - step.offset) / step.stride;
  s.registers.fill(step.result, {count & step.result.mask()}, s.selection());
}

}  // namespace coopref::simt
