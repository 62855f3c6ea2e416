#include "emulator/memory/runs.h"

namespace coopref::races {
namespace {

/// The usual row: lanes from 0 on, with neighbouring addresses. The inner loop is vectorized.
template <class Offset>
bool is_one_run(const LaneRow<Offset>& row, std::uint32_t count) {
  if (count % 8 != 0 || row.lanes != lanes_below(count) || row.offsets[count - 1] < row.offsets[0])
    return false;
  for (std::uint32_t first = 0; first < count; first += 8) {
    const Offset* offsets = row.offsets + first;
    Offset expected = row.offsets[0] + first * row.size, strays = 0;
    for (std::size_t i = 0; i < 8; ++i, expected += row.size) strays |= offsets[i] ^ expected;
    if (strays != 0) return false;
  }
  return true;
}

}  // namespace

template <class Offset>
void Runs::assign(std::uint64_t base, const LaneRow<Offset>& row) {
  const std::uint64_t size = row.size;
  const std::uint32_t count = highest_lane(row.lanes) + 1;
  const bool whole = is_one_run(row, count);
  Offset all_bits = whole ? row.offsets[0] : 0;
  if (!whole) for_each_lane(row.lanes, [&](std::uint32_t lane) { all_bits |= row.offsets[lane]; });
  const bool striped = std::has_single_bit(size) && ((base | all_bits) & (size - 1)) == 0;
  stripe = striped ? std::countr_zero(size) : no_stripes;
  if (whole && striped) return all.assign(1, {base + row.offsets[0], count * size, 0});

  all.resize(count);
  Run* end = all.data();
  std::uint64_t next_location = 0;
  std::uint32_t next_lane = Agent::all;
  for_each_lane(row.lanes, [&](std::uint32_t lane) {
    const std::uint64_t location = base + row.offsets[lane];
    if (striped && location == next_location && lane == next_lane) {
      end[-1].size += size;
    } else {
      *end++ = {location, size, lane};
    }
    next_location = location + size;
    next_lane = lane + 1;
  });
  all.resize(end - all.data());
  // Then a lane that goes on to the next address gets the same stamp there.
  if (std::ranges::all_of(all, [&](const Run& run) { return run.size == size; }))
    stripe = no_stripes;
}
template void Runs::assign(std::uint64_t, const LaneRow<std::uint32_t>&);
template void Runs::assign(std::uint64_t, const LaneRow<std::uint64_t>&);

void Runs::assign(std::uint64_t base, const Lines& lines, std::uint32_t lane) {
  stripe = no_stripes;
  base += lines.offset;
  if (lines.pitch == lines.size) return all.assign(1, {base, lines.size * lines.count, lane});
  all.resize(lines.count);
  for (std::uint32_t i = 0; i < lines.count; ++i)
    all[i] = {base + i * lines.pitch, lines.size, lane};
}

bool Runs::coincide() const {
  return all.size() > 1 && std::ranges::all_of(all, [&](const Run& run) {
           return run.location == all[0].location && run.size == all[0].size;
         });
}

}  // namespace coopref::races
