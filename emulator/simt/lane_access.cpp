#include "emulator/simt/lane_access.h"

namespace coopref::simt {

LaneAccess::LaneAccess(Subgroup& s, const MemoryOperand& at, std::uint32_t lane, bool writes)
    : s_(s), writes_(writes), robust_(at.robust) {
  s.act_as(lane);
  const Bits address = s.registers.bits({at.pointer, 64}, lane);
  place_ = s.workgroup.locate(address, writes);
  if ((address & (at.alignment - 1)) == 0) return;
  s.context.report(
      Rule::misaligned,
      fmt::format("byte {} of {} is said to be aligned to {} (VUID-RuntimeSpirv-"
                  "PhysicalStorageBuffer64-06315)",
                  static_cast<std::int64_t>(place_.offset), memory().name(), at.alignment));
}

std::optional<std::uint64_t> LaneAccess::find(std::uint64_t distance, std::uint32_t size) const {
  const std::uint64_t offset = place_.offset + distance;
  if (memory().contains(offset, size)) return offset;
  if (robust_ || !s_.context.options().checks) return std::nullopt;
  s_.context.report(
      Rule::out_of_bounds,
      fmt::format("{} bytes {} to {} of {}, which has {}", writes_ ? "writes" : "reads",
                  static_cast<std::int64_t>(offset), static_cast<std::int64_t>(offset + size - 1),
                  memory().name(), memory().size()));
  return std::nullopt;
}

LaneValue read_datum(const Subgroup& s, const Memory& memory, std::uint64_t offset,
                     std::uint32_t size) {
  LaneValue value{read_bits(memory.data() + offset, size)};
  if (s.context.options().checks) value.undefined = memory.undefined_bits(offset, size);
  if (value.undefined != 0) value.origin = memory.origin(offset, size).value_or(s.context.site);
  return value;
}

void write_datum(Subgroup& s, Memory& memory, std::uint64_t offset, std::uint32_t size,
                 const LaneValue& value) {
  const Bits undefined = value.undefined & first_lanes(8 * size);
  if (undefined != 0 && memory.storage() == Storage::buffer) {
    s.report_undefined(fmt::format("an undefined value reaches byte {} of {}",
                                   offset + std::countr_zero(undefined) / 8, memory.name()),
                       value.origin);
  }
  memory.will_write(offset, size);
  write_bits(memory.data() + offset, size, value.bits);
  if (undefined == 0) return memory.define(offset, size);
  memory.set_undefined(offset, size, undefined, value.origin);
}

}  // namespace coopref::simt
