#include "emulator/matrix/race_detector.h"

#include <algorithm>
#include <bit>

namespace coopref {
namespace {

using Kind = RaceDetector::Kind;

bool writes(Kind kind) { return kind == Kind::write || kind == Kind::atomic_write; }
bool is_atomic(Kind kind) { return kind == Kind::atomic_read || kind == Kind::atomic_write; }
bool conflicts(Kind x, Kind y) {
  return (writes(x) || writes(y)) && !(is_atomic(x) && is_atomic(y));
}

}  // namespace

void RaceDetector::Page::refine(int shift) {
  for (std::vector<AccessId>& ids : roles) {
    if (ids.empty()) continue;
    std::vector<AccessId> finer(page_size >> shift);
    for (std::size_t i = 0; i < finer.size(); ++i) finer[i] = ids[i >> (granule_shift - shift)];
    ids = std::move(finer);
  }
  granule_shift = shift;
}

inline RaceDetector::History RaceDetector::Page::at(std::size_t granule) const {
  const auto of = [&](Role role) { return roles[role].empty() ? none : roles[role][granule]; };
  return {of(last_write), of(latest_read), of(farthest_read)};
}

inline void RaceDetector::Page::fill(Role role, std::size_t first, std::size_t end, AccessId id) {
  if (roles[role].empty()) {
    if (id == none) return;
    roles[role].resize(page_size >> granule_shift);
  }
  std::fill(roles[role].data() + first, roles[role].data() + end, id);
}

RaceDetector::AccessId RaceDetector::begin(const Access& access, Kind kind) {
  Record record{access, kind};
  // The record only tells a collective access from a lane's, since lane 127 looks like all in an
  // id.
  if (access.agent.lane != Agent::all) record.access.agent.lane = 0;
  // A collective write needs an id of its own, to tell when it covers a byte twice.
  const bool needs_own = kind == Kind::write && access.agent.lane == Agent::all;
  std::uint32_t& recent =
      recent_[(access.site + 7 * access.agent.subgroup + 13 * access.agent.workgroup) %
              recent_.size()];
  if (needs_own || recent == 0 || records_[recent] != record) {
    if (records_.size() >= record_limit_) forget_unused_records();
    recent = static_cast<std::uint32_t>(records_.size());
    records_.push_back(record);
  }
  return recent << lane_bits;
}

void RaceDetector::forget_unused_records() {
  std::vector<std::uint32_t> numbers(records_.size());
  std::vector<Record> kept(1);
  std::size_t visited = 0;
  for (Page& page : pages_) {
    for (std::vector<AccessId>& ids : page.roles) {
      visited += ids.size();
      for (AccessId& id : ids) {
        if (id == none) continue;
        std::uint32_t& number = numbers[id >> lane_bits];
        if (number == 0) {
          number = static_cast<std::uint32_t>(kept.size());
          kept.push_back(records_[id >> lane_bits]);
        }
        id = number << lane_bits | (id & lane_mask);
      }
    }
  }
  records_ = std::move(kept);
  recent_ = {};
  // Room for enough new records to pay for the next sweep.
  constexpr std::size_t most = std::size_t{1} << (32 - lane_bits);
  record_limit_ = std::min(most, std::max(record_limit_, 2 * records_.size() + visited / 64));
  if (records_.size() > most / 2) {
    throw Unsupported("too many separate accesses to one buffer to check it for races");
  }
}

inline Access RaceDetector::access_of(AccessId id) const {
  Access access = records_[id >> lane_bits].access;
  const std::uint32_t lane = id & lane_mask;
  if (lane != lane_mask || access.agent.lane != Agent::all) access.agent.lane = lane;
  return access;
}

inline RaceDetector::Distance RaceDetector::distance(AccessId earlier, AccessId later) const {
  if (earlier == none) return Distance::ordered;
  const Access first = access_of(earlier), second = access_of(later);
  if (first.happens_before(second)) {
    const bool one_invocation = first.agent == second.agent && first.agent.lane != Agent::all;
    return (first.is_private || second.is_private) && !one_invocation
               ? Distance::ordered_but_private
               : Distance::ordered;
  }
  if (first.agent.workgroup != second.agent.workgroup) return Distance::across_workgroups;
  return first.agent.subgroup == second.agent.subgroup && first.agent.subgroup != Agent::all
             ? Distance::in_subgroup
             : Distance::in_workgroup;
}

std::optional<RaceDetector::Conflict> RaceDetector::touch(AccessId id, std::uint32_t lane,
                                                          std::uint64_t offset,
                                                          std::uint64_t size) {
  id |= lane & lane_mask;
  const Kind kind = records_[id >> lane_bits].kind;
  Distance widest = Distance::ordered;
  AccessId rival = none;
  std::uint64_t contested = 0;
  const auto check = [&](AccessId other, Distance apart, std::uint64_t at) {
    if (apart <= widest || !conflicts(records_[other >> lane_bits].kind, kind)) return;
    widest = apart;
    rival = other;
    contested = at;
  };

  const int shift = std::countr_zero(offset | size);
  for (const std::uint64_t end = offset + size; offset < end;) {
    const std::uint64_t base = offset - offset % page_size;
    Page& page = pages_[base / page_size];
    if (shift < page.granule_shift) page.refine(shift);
    // Neighbouring bytes nearly always share their history, so each run is decided once.
    const std::size_t first = (offset - base) >> page.granule_shift;
    const std::size_t limit = std::min<std::size_t>(end - base, page_size) >> page.granule_shift;
    const History history = page.at(first);
    std::size_t last = first + 1;
    while (last < limit && page.at(last) == history) ++last;

    const Distance to_latest = distance(history[latest_read], id);
    const Distance to_farthest = distance(history[farthest_read], id);
    check(history[last_write], distance(history[last_write], id), offset);
    check(history[latest_read], to_latest, offset);
    check(history[farthest_read], to_farthest, offset);
    if (kind == Kind::write) {
      page.fill(last_write, first, last, id);
      page.fill(latest_read, first, last, none);
      page.fill(farthest_read, first, last, none);
    } else {
      page.fill(latest_read, first, last, id);
      if (to_latest > to_farthest) page.fill(farthest_read, first, last, history[latest_read]);
    }
    offset = base + (last << page.granule_shift);
  }
  if (rival == none) return std::nullopt;
  return Conflict{contested, access_of(rival), writes(records_[rival >> lane_bits].kind), widest,
                  rival == id};
}

}  // namespace coopref
