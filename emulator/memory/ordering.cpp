// The names in comments are those of the appendix "Memory Model" of the Vulkan specification.
#include "emulator/memory/ordering.h"

namespace coopref::races {
namespace {

constexpr std::array storage_classes{Storage::buffer, Storage::shared};
constexpr std::array all_reaches{Reach::invocation, Reach::subgroup, Reach::workgroup,
                                 Reach::device};

/// The scopes that hold several invocations, up to `scope`.
std::span<const Reach> levels_to(Reach scope) {
  return std::span(all_reaches).subspan(1, static_cast<int>(scope));
}

bool names_class(Storages storages, Storage storage) {
  return (storages & storage_bit(storage)) != 0;
}

/// The subgroups of a scope instance, as a first one and an end.
std::pair<std::uint32_t, std::uint32_t> subgroups_of(const WorkgroupShape& shape,
                                                     std::uint32_t subgroup) {
  return subgroup == Agent::all ? std::pair(0U, shape.subgroups())
                                : std::pair(subgroup, subgroup + 1);
}

}  // namespace

Ordering::Ordering(const WorkgroupShape& shape, const MemoryUsage& usage, Reach widest)
    : shape_(shape), usage_(&usage), widest_(widest) {
  for (std::uint32_t i = 0; i < shape.subgroups(); ++i) cohorts_.push_back({{shape.lanes_of(i)}});
}

void Ordering::begin_workgroup(std::uint32_t workgroup) {
  workgroup_ = workgroup;
  now_ = 1;
  forget(all_storages);
}

// Location order

std::optional<Race::Cause> Ordering::gap(const OrderedAccess& earlier,
                                         const OrderedAccess& later) const {
  const auto [first_mine, end_mine] = subgroups_of(shape_, later.agent.subgroup);
  const auto [first_other, end_other] = subgroups_of(shape_, earlier.agent.subgroup);
  const LaneSet acting = later.agent.lane == Agent::all ? ~LaneSet{0} : only_lane(later.agent.lane);
  for (Agent mine{workgroup_, first_mine}; mine.subgroup < end_mine; ++mine.subgroup) {
    for (const Cohort& cohort : cohorts_[mine.subgroup]) {
      const LaneSet lanes = cohort.lanes & acting;
      if (lanes == 0) continue;
      for (std::uint32_t subgroup = first_other; subgroup < end_other; ++subgroup) {
        Agent other{earlier.agent.workgroup, subgroup};
        if (!gap(earlier, other, later, mine, cohort.known)) continue;
        LaneSet rest = earlier.agent.lane == Agent::all ? shape_.lanes_of(subgroup)
                                                        : only_lane(earlier.agent.lane);
        // One invocation's accesses are ordered by program order.
        if (other == mine && lanes == only_lane(lowest_lane(lanes))) rest &= ~lanes;
        for (; rest != 0; rest &= rest - 1) {
          other.lane = lowest_lane(rest);
          if (const auto cause = gap(earlier, other, later, mine, cohort.known)) return cause;
        }
      }
    }
  }
  return std::nullopt;
}

/// For `earlier` as made by `by`, and `later` as made by another lane of `subgroup`.
std::optional<Race::Cause> Ordering::gap(const OrderedAccess& earlier, const Agent& by,
                                         const OrderedAccess& later, const Agent& subgroup,
                                         const Knowledge& known) const {
  const Storage storage = earlier.storage;
  const auto covers = [&](const Fact& fact) {
    return fact.clock.time_of(shape_, by) >= earlier.time;
  };
  // A store needs the earlier one to be available. A load also needs it to be visible.
  const Reach sight = later.writes ? Reach::device : later.coherence.reach;
  const bool reaches = common_reach(by, subgroup) <= std::min(earlier.coherence.reach, sight);
  bool happened = false, ordered = false;
  for (const Fact& fact : known) {
    const Fact::Key& key = fact.key;
    if (key.storage != storage) continue;
    if (key.claim == Fact::Claim::present) {
      ordered |= earlier.writes && key.store_reach == earlier.coherence.reach &&
                 key.domain.level <= sight &&
                 key.domain == Domain::around(subgroup, key.domain.level) && covers(fact);
    } else if (names_class(earlier.carriers & later.carriers, key.carrier) && covers(fact)) {
      happened = true;
      ordered |= earlier.reads || (reaches && key.carrier == storage);
    }
  }
  if (!happened) return Race::Cause::unordered;
  if (earlier.coherence.is_private || later.coherence.is_private)
    return Race::Cause::private_access;
  return ordered ? std::nullopt : std::optional(Race::Cause::not_visible);
}

// Cohorts

template <class Change>
void Ordering::change(std::uint32_t subgroup, LaneSet lanes, Change apply) {
  pristine_ = false;
  const auto [first, end] = subgroups_of(shape_, subgroup);
  for (Agent agent{workgroup_, first}; agent.subgroup < end; ++agent.subgroup) {
    std::vector<Cohort>& cohorts = cohorts_[agent.subgroup];
    for (std::size_t i = 0, count = cohorts.size(); i < count; ++i) {
      if ((cohorts[i].lanes & lanes) == 0) continue;
      if ((cohorts[i].lanes & ~lanes) != 0) {
        Cohort others = cohorts[i];
        others.lanes &= ~lanes;
        cohorts[i].lanes &= lanes;
        cohorts.push_back(std::move(others));
      }
      apply(cohorts[i], agent);
    }
  }
}

void Ordering::regroup(std::uint32_t subgroup) {
  std::vector<Cohort>& cohorts = cohorts_[subgroup];
  for (std::size_t i = cohorts.size(); i-- > 1;) {
    Cohort &first = cohorts[i - 1], &second = cohorts[i];
    if (first.known != second.known || first.released != second.released ||
        first.pending != second.pending)
      continue;
    first.lanes |= second.lanes;
    cohorts.erase(cohorts.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

const Ordering::Cohort& Ordering::cohort_of(const Agent& agent) const {
  return *std::ranges::find_if(cohorts_[agent.subgroup], [&](const Cohort& cohort) {
    return (cohort.lanes & only_lane(agent.lane)) != 0;
  });
}

void Ordering::forget(Storages fully_ordered) {
  if (pristine_) return;
  pristine_ = true;
  const auto forget_in = [&](Knowledge& knowledge) {
    knowledge.forget([&](const Fact::Key& key) { return names_class(fully_ordered, key.storage); });
    pristine_ &= knowledge.empty();
  };
  for (std::uint32_t subgroup = 0; subgroup < cohorts_.size(); ++subgroup) {
    for (Cohort& cohort : cohorts_[subgroup]) {
      forget_in(cohort.known);
      std::ranges::for_each(cohort.released, forget_in);
      std::ranges::for_each(cohort.pending, forget_in);
    }
    regroup(subgroup);
  }
}

// Availability and visibility

/// An availability operation moves stores outward, to each domain up to its scope from the narrower
/// ones. A visibility operation moves them inward. Chains of either follow.
void Ordering::move_stores(Knowledge& known, const Agent& subgroup, const Semantics& semantics,
                           Storages fully_ordered, Outward outward) const {
  for (const Storage storage : storage_classes) {
    if (!names_class(semantics.storages & ~fully_ordered, storage)) continue;
    for (const Reach store_reach : all_reaches) {
      if ((usage_->of(storage).reaches >> static_cast<int>(store_reach) & 1) == 0) continue;
      Fact moving{{storage, storage, Fact::Claim::present, store_reach}};
      const auto put = [&](Reach level) {
        moving.key.domain = Domain::around(subgroup, level);
        known.add(moving);
      };
      const auto take = [&](Reach level) {
        moving.key.domain = Domain::around(subgroup, level);
        if (const Fact* present = known.find(moving.key)) moving.clock |= present->clock;
        // A store's own availability operation took it this far.
        const Fact* happened = store_reach >= level ? known.find({storage, storage}) : nullptr;
        if (happened) moving.clock |= happened->clock.within(shape_, subgroup, level);
      };
      if (outward == Outward::yes) {
        moving.own = now_;
        for (const Reach level : levels_to(semantics.scope)) {
          put(level);
          take(level);
        }
      } else {
        for (auto level = static_cast<int>(semantics.scope); level > 0; --level) {
          take(all_reaches[level]);
          put(all_reaches[level - 1]);
        }
      }
    }
  }
}

// Fences

/// Makes `known` cover its holder's accesses so far.
void Ordering::note_release(Knowledge& known, const Agent& subgroup, const Semantics& semantics,
                            Storages fully_ordered) const {
  if (semantics.make_available)
    move_stores(known, subgroup, semantics, fully_ordered, Outward::yes);
  for (const Storage storage : storage_classes) {
    if (names_class(fully_ordered, storage)) continue;
    const Storages carriers = storage_bit(storage) | usage_->of(storage).atomic_semantics;
    for (const Storage carrier : storage_classes) {
      if (names_class(semantics.storages & carriers, carrier))
        known.add({.key = {storage, carrier}, .own = now_});
    }
  }
}

/// Whether a fence on these storage classes can synchronize by this route.
bool Ordering::takes(int route, Storages storages) const {
  if (route == by_barrier) return true;
  const Storage storage = storage_classes[route];
  return usage_->of(storage).has_atomics && (usage_->glsl450 || names_class(storages, storage));
}

void Ordering::release_fence(Cohort& cohort, const Agent& subgroup, const Semantics& semantics,
                             Storages fully_ordered) const {
  note_release(cohort.known, subgroup, semantics, fully_ordered);
  release_known(cohort, semantics);
}

void Ordering::release_known(Cohort& cohort, const Semantics& semantics) const {
  for (int route = 0; route < routes; ++route) {
    if (!takes(route, semantics.storages)) continue;
    for (const Reach level : levels_to(std::min(semantics.scope, widest_)))
      cohort.released[channel(route, level)].add(cohort.known, semantics.storages);
  }
}

void Ordering::acquire_fence(Cohort& cohort, const Agent& subgroup,
                             const Semantics& semantics) const {
  for (int route = 0; route < routes; ++route) {
    if (!takes(route, semantics.storages)) continue;
    for (const Reach level : levels_to(semantics.scope)) {
      Knowledge& pending = cohort.pending[channel(route, level)];
      cohort.known.add(pending, semantics.storages);
      pending.forget(
          [&](const Fact::Key& key) { return names_class(semantics.storages, key.carrier); });
    }
  }
  if (semantics.make_visible) move_stores(cohort.known, subgroup, semantics, 0, Outward::no);
}

void Ordering::receive(Cohort& cohort, int route, Reach level, const Knowledge& offer) const {
  if (!usage_->glsl450) return cohort.pending[channel(route, level)].add(offer);
  // In GLSL, what a memory barrier has completed needs no acquire, and travels on by any route.
  cohort.known.add(offer);
  for (int onward = 0; onward < routes; ++onward) {
    if (!takes(onward, all_storages)) continue;
    for (const Reach narrower : levels_to(level))
      cohort.released[channel(onward, narrower)].add(offer);
  }
}

void Ordering::memory_barrier(std::uint32_t subgroup, LaneSet lanes, const Semantics& semantics) {
  change(subgroup, lanes, [&](Cohort& cohort, const Agent& agent) {
    if (semantics.acquire) acquire_fence(cohort, agent, semantics);
    if (semantics.release) release_fence(cohort, agent, semantics, 0);
  });
  regroup(subgroup);
  ++now_;
}

// Control barriers

/// For a barrier at which all invocations meet. `scope` is the narrowest that holds them.
Storages Ordering::fully_ordered_by(Reach scope, const Semantics& semantics) const {
  if (!semantics.acquire || !semantics.release || semantics.scope < scope) return 0;
  Storages fully_ordered = 0;
  for (const Storage storage : storage_classes) {
    const MemoryUsage::Weakest& weakest = usage_->of(storage);
    if (!weakest.is_private && (weakest.available >= scope || semantics.make_available) &&
        (weakest.visible >= scope || semantics.make_visible) &&
        (storage == Storage::shared || widest_ < Reach::device))
      fully_ordered |= storage_bit(storage);
  }
  return fully_ordered & semantics.storages;
}

Storages Ordering::control_barrier(std::uint32_t subgroup, LaneSet lanes,
                                   const Semantics& semantics) {
  const auto [first, end] = subgroups_of(shape_, subgroup);
  const Reach scope = end - first > 1 ? Reach::workgroup : Reach::subgroup;
  const bool whole_subgroups = (shape_.lanes_of(first) & ~lanes) == 0;
  const bool everyone = whole_subgroups && end - first == shape_.subgroups();
  const Storages fully_ordered = everyone ? fully_ordered_by(scope, semantics) : 0;
  // What it knows of other workgroups is not fully ordered, and may have to be passed on.
  const Storages forgotten = widest_ < Reach::device ? fully_ordered : 0;
  if (forgotten != 0) forget(forgotten);
  const auto carries = [&](Storage storage) {
    return !names_class(forgotten, storage) &&
           (semantics.storages & (storage_bit(storage) | usage_->of(storage).atomic_semantics)) !=
               0;
  };
  if (pristine_ && std::ranges::none_of(storage_classes, carries)) return fully_ordered;

  // Synchronizes-with, from each release fence so far to each acquire fence from now on.
  const auto levels = levels_to(usage_->glsl450 ? widest_ : scope);
  Offers offers;
  change(subgroup, lanes, [&](Cohort& cohort, const Agent& agent) {
    if (semantics.acquire && semantics.release) acquire_fence(cohort, agent, semantics);
    if (semantics.release) release_fence(cohort, agent, semantics, fully_ordered);
    for (const Reach level : levels) {
      Knowledge& released = cohort.released[channel(by_barrier, level)];
      if (released.empty()) continue;
      offers[Domain::around(agent, level)].add_from(released, shape_, agent, cohort.lanes);
    }
  });
  change(subgroup, lanes, [&](Cohort& cohort, const Agent& agent) {
    for (const Reach level : levels) {
      const auto offer = offers.find(Domain::around(agent, level));
      if (offer != offers.end()) receive(cohort, by_barrier, level, offer->second);
    }
    if (semantics.acquire) acquire_fence(cohort, agent, semantics);
    // What the barrier has acquired, it also releases to the atomics that follow.
    if (semantics.acquire && semantics.release) release_known(cohort, semantics);
    for (const Reach level : levels_to(whole_subgroups ? scope : Reach::invocation))
      cohort.released[channel(by_barrier, level)].clear();  // no one is left to tell
  });
  for (std::uint32_t i = first; i < end; ++i) regroup(i);
  ++now_;
  return fully_ordered;
}

// Atomics

void Ordering::read(const Agent& agent, Storage storage, const Semantics& semantics,
                    const Offers& offers) {
  for (const Reach level : levels_to(semantics.scope)) {
    const auto offer = offers.find(Domain::around(agent, level));
    if (offer == offers.end()) continue;
    change(agent.subgroup, only_lane(agent.lane), [&](Cohort& cohort, const Agent&) {
      receive(cohort, static_cast<int>(storage), level, offer->second);
      if (semantics.acquire) cohort.known.add(offer->second, semantics.storages);
    });
    ++now_;
  }
}

void Ordering::finish_atomic(const Agent& agent, const Semantics& semantics) {
  if (!semantics.release && !semantics.make_visible) return;
  change(agent.subgroup, only_lane(agent.lane), [&](Cohort& cohort, const Agent& subgroup) {
    if (semantics.make_visible) move_stores(cohort.known, subgroup, semantics, 0, Outward::no);
    if (semantics.release) note_release(cohort.known, subgroup, semantics, 0);
  });
  ++now_;
}

bool Ordering::has_offer(const Agent& agent, Storage storage, const Semantics& semantics) const {
  if (semantics.release) return true;
  return !pristine_ &&
         !cohort_of(agent).released[channel(static_cast<int>(storage), Reach::subgroup)].empty();
}

void Ordering::write(const Agent& agent, Storage storage, const Semantics& semantics,
                     Offers& offers) {
  const Cohort& cohort = cohort_of(agent);
  for (const Reach level : levels_to(std::min(semantics.scope, widest_))) {
    Knowledge offer = cohort.released[channel(static_cast<int>(storage), level)];
    if (semantics.release) offer.add(cohort.known, semantics.storages);
    if (offer.empty()) continue;
    offers[Domain::around(agent, level)].add_from(offer, shape_, agent, only_lane(agent.lane));
  }
}

}  // namespace coopref::races
