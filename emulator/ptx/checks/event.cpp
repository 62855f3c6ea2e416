#include "emulator/ptx/checks/event.h"

namespace coopref::ptx {

bool Viewpoint::covers(Knowledge::Claim claim, const Event& event, std::uint32_t lane) const {
  const auto has = [&](std::uint32_t each) {
    return causality.time_of(known[claim], event.source, each) >= event.time;
  };
  if (has(lane)) return true;
  if (lane != Agent::all || event.source.actor >= Actor::wgmma) return false;
  for (simt::Mask rest = event.lanes; rest != 0; rest &= rest - 1) {
    if (has(simt::first_lane(rest)) == event.collective) return event.collective;
  }
  return !event.collective;
}

bool Viewpoint::surely_follows(const Event& event) const {
  const auto [actor, block, unit] = event.source;
  const auto has = [&](Knowledge::Claim claim, const Source& source) {
    const bool is_alone = std::has_single_bit(event.lanes);
    const std::uint32_t lane = is_alone ? simt::first_lane(event.lanes) : Agent::all;
    return causality.time_of(known[claim], source, lane) >= event.time;
  };
  if (has(actor >= Actor::wgmma ? Knowledge::reached : Knowledge::ordered, event.source)) {
    return true;
  }
  // A load is over once its warp has gone on. A wgmma that has finished shows that of four warps,
  // on which CUTLASS relies when one thread frees a stage for them all.
  return !writes(event.role) && actor < Actor::wgmma &&
         (has(Knowledge::reached, event.source) ||
          (actor == Actor::thread && has(Knowledge::reached, {Actor::wgmma, block, unit / 4})));
}

bool Viewpoint::follows(const Event& event, std::uint32_t lane) const {
  return surely_follows(event) || covers(Knowledge::ordered, event, lane) ||
         (!writes(event.role) && covers(Knowledge::reached, event, lane));
}

}  // namespace coopref::ptx
