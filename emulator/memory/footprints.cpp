#include "emulator/memory/footprints.h"

#include "coopref/error.h"

namespace coopref::races {
namespace {

// The bits of a role. An atomic whose scope is not the device counts as a plain access.
constexpr std::uint32_t role_writes = 1, role_is_atomic = 2;

bool roles_conflict(std::uint32_t x, std::uint32_t y) {
  return ((x | y) & role_writes) != 0 && (x & y & role_is_atomic) == 0;
}

}  // namespace

Footprints::Footprints(std::uint32_t workgroups) : slots_((several - 1) / workgroups) {
  if (slots_ == 0) throw Unsupported("too many workgroups to check them for races");
}

std::uint32_t Footprints::slot_of(std::uint32_t site) {
  const std::scoped_lock lock(sites_mutex_);
  const auto slot = static_cast<std::uint32_t>(std::find(sites_.begin() + 1, sites_.end(), site) -
                                               sites_.begin());
  if (slot >= slots_) return 0;
  if (slot == sites_.size()) sites_.push_back(site);
  return slot;
}

void Footprints::touch(const Record& record, std::uint32_t slot, std::uint32_t lane,
                       std::uint64_t location, std::uint64_t size, RaceList& races) {
  const Act& act = record.act;
  const std::uint32_t role =
      (act.writes ? role_writes : 0) |
      (act.atomic && act.coherence.reach == Reach::device ? role_is_atomic : 0);
  const ShadowPage::Cell first_own = 1 + act.agent.workgroup * slots_;
  const auto is_foreign = [&](ShadowPage::Cell cell) {
    return cell != 0 && cell - first_own >= slots_;
  };

  const auto report = [&](std::uint32_t rival_role, ShadowPage::Cell cell, std::uint64_t at,
                          std::uint64_t end) {
    const std::uint32_t named = (cell & ~several) - 1;
    const bool known = is_foreign(named + 1) && named % slots_ != 0;
    const std::scoped_lock lock(sites_mutex_);
    for (std::uint64_t next = 0; at < end; at = next) {
      next = std::min(end, ((at >> record.stripe) + 1) << record.stripe);
      Agent agent = act.agent;
      if (agent.lane != Agent::all)
        agent.lane = lane + (at >> record.stripe) - (location >> record.stripe);
      races.add({Race::Cause::unordered,
                 Reach::device,
                 at,
                 agent,
                 act.writes,
                 {known ? named / slots_ : Agent::all},
                 sites_[named % slots_],
                 (rival_role & role_writes) != 0},
                next - at, act.writes && !act.atomic && rival_role == role_writes);
    }
  };

  ShadowPage::split(location, size,
                    [&](std::uint64_t number, std::uint32_t from, std::uint32_t to) {
                      Shard& shard = shards_[number % shards_.size()];
                      const std::scoped_lock lock(shard.mutex);
                      Page& page = shard.pages[number];
                      const std::uint32_t touched = page.touched[role];
                      const std::uint64_t base = number * ShadowPage::size;
                      page.shadow.for_runs(
                          from, to, [&](std::uint32_t first, std::uint32_t end, const auto& cells) {
                            for (std::uint32_t other = 0; other < cells.size(); ++other) {
                              if (is_foreign(cells[other]) && roles_conflict(role, other))
                                report(other, cells[other], base + first, base + end);
                            }
                            if (cells[role] == 0) {
                              page.shadow.fill(role, first, end, first_own + slot);
                              page.touched[role] += end - first;
                            } else if ((cells[role] & several) == 0 && is_foreign(cells[role])) {
                              page.shadow.fill(role, first, end, cells[role] | several);
                            }
                          });
                      // Scattered accesses often add up to long runs of one workgroup.
                      if (touched < ShadowPage::size && page.touched[role] == ShadowPage::size)
                        page.shadow.coarsen();
                    });
}

}  // namespace coopref::races
