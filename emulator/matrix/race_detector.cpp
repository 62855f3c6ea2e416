#include "emulator/matrix/race_detector.h"

namespace coopref {

RaceDetector::AccessId RaceDetector::begin(const Access& access) {
  accesses_.push_back(access);
  return static_cast<AccessId>(accesses_.size() - 1);
}

/// 0 if the two are ordered; else 1 within a subgroup, 2 within a workgroup, and 3 beyond.
int RaceDetector::distance(AccessId earlier, AccessId later) const {
  if (earlier == none) return 0;
  if (earlier == later) return 1;
  const Access& first = accesses_[earlier];
  const Access& second = accesses_[later];
  if (first.happens_before(second)) return 0;
  if (first.agent.workgroup != second.agent.workgroup) return 3;
  return first.agent.subgroup == second.agent.subgroup && first.agent.subgroup != Agent::all ? 1
                                                                                             : 2;
}

template <class Update>
std::optional<RaceDetector::Conflict> RaceDetector::visit(AccessId id, std::uint64_t offset,
                                                          std::uint64_t size, Update update) {
  std::optional<Conflict> widest;
  int widest_distance = 0;
  for (std::uint64_t at = offset; at < offset + size;) {
    const auto check = [&](AccessId other, bool wrote) {
      if (const int apart = distance(other, id); apart > widest_distance) {
        widest_distance = apart;
        widest = {at, other, accesses_[other], wrote};
      }
    };
    // Neighbouring bytes nearly always share their history, so each run is decided once.
    const Cell before = cells_[at];
    const Cell after = update(before, check);
    for (; at < offset + size && cells_[at] == before; ++at) cells_[at] = after;
  }
  return widest;
}

std::optional<RaceDetector::Conflict> RaceDetector::read(AccessId id, std::uint64_t offset,
                                                         std::uint64_t size) {
  return visit(id, offset, size, [&](const Cell& cell, const auto& check) {
    check(cell.write, true);
    const bool latest_is_farther =
        distance(cell.latest_read, id) > distance(cell.farthest_read, id);
    return Cell{cell.write, id, latest_is_farther ? cell.latest_read : cell.farthest_read};
  });
}

std::optional<RaceDetector::Conflict> RaceDetector::write(AccessId id, std::uint64_t offset,
                                                          std::uint64_t size) {
  return visit(id, offset, size, [&](const Cell& cell, const auto& check) {
    check(cell.write, true);
    check(cell.latest_read, false);
    check(cell.farthest_read, false);
    return Cell{id};
  });
}

}  // namespace coopref
