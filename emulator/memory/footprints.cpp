#include "emulator/memory/footprints.h"

#include <thread>

#include "coopref/error.h"

namespace coopref::races {
namespace {

// The bits of a role. An atomic whose scope is not the device counts as a plain access.
constexpr std::uint32_t role_writes = 1, role_is_atomic = 2;

bool roles_conflict(std::uint32_t x, std::uint32_t y) {
  return ((x | y) & role_writes) != 0 && (x & y & role_is_atomic) == 0;
}

/// Holds one page at a time. That is for a few nanoseconds, and a mutex would cost more.
class PageLock {
 public:
  PageLock() = default;
  PageLock(const PageLock&) = delete;
  ~PageLock() { release(); }

  void move_to(std::atomic_flag& busy) {
    if (held_ == &busy) return;
    release();
    while (busy.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
    held_ = &busy;
  }

 private:
  void release() {
    if (held_) held_->clear(std::memory_order_release);
  }

  std::atomic_flag* held_ = nullptr;
};

}  // namespace

Footprints::Footprints(std::uint32_t workgroups)
    : slots_((several - 1) / workgroups), shared_(std::make_shared<Shared>()) {
  if (slots_ == 0) throw Unsupported("too many workgroups to check them for races");
}

inline Footprints::Page& Footprints::page(std::uint64_t number) {
  auto& [recent_number, recent] = recent_pages_[ShadowPage::hash(number)];
  if (recent && recent_number == number) return *recent;
  Shard& shard = shared_->shards[number % shared_->shards.size()];
  const std::scoped_lock lock(shard.mutex);
  recent = &shard.pages[number / shared_->shards.size()];
  recent_number = number;
  return *recent;
}

inline std::uint32_t Footprints::slot_of(std::uint32_t site) {
  auto& [recent_site, slot] = recent_slots_[site % recent_slots_.size()];
  if (slot != 0 && recent_site == site) return slot;
  const std::scoped_lock lock(shared_->sites_mutex);
  std::vector<std::uint32_t>& sites = shared_->sites;
  slot = std::find(sites.begin() + 1, sites.end(), site) - sites.begin();
  if (slot >= slots_) slot = 0;
  if (slot == sites.size()) sites.push_back(site);
  recent_site = site;
  return slot;
}

void Footprints::touch(const Record& record, const Runs& runs, RaceList& races) {
  const OrderedAccess& act = record.act;
  const bool is_atomic = act.atomic && act.coherence.reach == Reach::device;
  const std::uint32_t role = (act.writes ? role_writes : 0) | (is_atomic ? role_is_atomic : 0);
  const Cell first_own = 1 + act.agent.workgroup * slots_, own = first_own + slot_of(record.site);
  const auto is_foreign = [&](Cell cell) { return cell != 0 && cell - first_own >= slots_; };

  PageLock lock;
  for (const Run& run : runs.all) {
    ShadowPage::split(run.location, run.size, [&](std::uint64_t number, auto from, auto to) {
      Page& held = page(number);
      lock.move_to(held.busy);
      const std::uint32_t touched = held.touched[role];
      held.shadow.for_runs(from, to, [&](auto first, auto end, const ShadowPage::Cells& cells) {
        for (std::uint32_t other = 0; other < cells.size(); ++other) {
          if (!is_foreign(cells[other]) || !roles_conflict(role, other)) continue;
          const Run contested{number * ShadowPage::size + first, end - first};
          report(record, runs, run, contested, other, cells[other], races);
        }
        if (cells[role] == 0) {
          held.shadow.fill(role, first, end, own);
          held.touched[role] += end - first;
        } else if ((cells[role] & several) == 0 && is_foreign(cells[role])) {
          held.shadow.fill(role, first, end, cells[role] | several);
        }
      });
      // Scattered accesses often add up to long runs of one workgroup.
      if (touched != 0 && touched < ShadowPage::size && held.touched[role] == ShadowPage::size)
        held.shadow.coarsen();
    });
  }
}

void Footprints::report(const Record& record, const Runs& runs, const Run& run,
                        const Run& contested, std::uint32_t rival_role, Cell rival,
                        RaceList& races) const {
  const OrderedAccess& act = record.act;
  const std::uint32_t named = (rival & ~several) - 1, slot = named % slots_;
  Agent rival_agent{named / slots_};
  if (slot == 0 || rival_agent.workgroup == act.agent.workgroup) rival_agent = {Agent::all};
  const std::scoped_lock lock(shared_->sites_mutex);
  const std::uint64_t end = contested.location + contested.size;
  for (std::uint64_t at = contested.location, next = 0; at < end; at = next) {
    next = std::min(end, ((at >> runs.stripe) + 1) << runs.stripe);
    Agent agent = act.agent;
    if (agent.lane != Agent::all)
      agent.lane = run.lane + (at >> runs.stripe) - (run.location >> runs.stripe);
    races.add({Race::Cause::unordered, Reach::device, at, agent, act.writes, rival_agent,
               shared_->sites[slot], (rival_role & role_writes) != 0},
              next - at, act.writes && !act.atomic && rival_role == role_writes);
  }
}

}  // namespace coopref::races
