#include "emulator/memory/history.h"

#include <ranges>
#include <set>

#include "coopref/error.h"

namespace coopref::races {

History::History(const MemoryUsage::Weakest& usage, Reach scope, std::size_t room)
    : usage_(usage),
      scope_(scope),
      weak_(usage.available < scope || usage.visible < scope),
      room_(room),
      room_of_pages_(room / 16) {}

void History::clear() {
  if (entries_.size() == 1) return;
  while (!pages_.empty()) {
    spare_pages_.push_back(pages_.extract(pages_.begin()));
    recent_pages_[ShadowPage::hash(spare_pages_.back().key())] = nullptr;
  }
  young_pages_.clear();
  entries_.resize(1);
  nodes_.clear();
  only_read_ = true;
  has_atomic_stores_ = false;
}

inline ShadowPage& History::page(std::uint64_t number) {
  Pages::value_type*& recent = recent_pages_[ShadowPage::hash(number)];
  if (!recent || recent->first != number) recent = &find_page(number);
  return recent->second;
}

History::Pages::value_type& History::find_page(std::uint64_t number) {
  auto found = pages_.find(number);
  if (found != pages_.end()) return *found;
  if (spare_pages_.empty()) {
    found = pages_.try_emplace(number).first;
  } else {
    spare_pages_.back().key() = number;
    found = pages_.insert(std::move(spare_pages_.back())).position;
    spare_pages_.pop_back();
    found->second.clear();
  }
  // A workgroup that sweeps a large buffer leaves long runs behind it.
  young_pages_.push_back(&found->second);
  if (young_pages_.size() > room_of_pages_) {
    young_pages_.front()->coarsen();
    young_pages_.pop_front();
  }
  return *found;
}

// Stamps and their sets

inline std::uint32_t History::enter(const Record& record) {
  if (entries_.size() + nodes_.size() > room_) collect_garbage();
  std::uint32_t& recent =
      recent_entries_[(record.site + 37 * record.act.agent.subgroup) % recent_entries_.size()];
  if (recent == 0 || recent >= entries_.size() || entries_[recent] != record) {
    recent = static_cast<std::uint32_t>(entries_.size());
    entries_.push_back({record});
  }
  return recent;
}

inline OrderedAccess History::act_at(Stamp stamp, std::uint64_t location) {
  const Record& record = entry(stamp);
  OrderedAccess act = record.act;
  if (act.agent.lane != Agent::all)
    act.agent.lane = ((location >> record.stripe) + stamp) & lane_mask;
  return act;
}

/// Whether they give each byte to the same invocation.
inline bool History::same_lanes(Stamp x, Stamp y) {
  const Record &first = entry(x), &second = entry(y);
  return ((x ^ y) & lane_mask) == 0 && first.stripe == second.stripe &&
         first.act.agent == second.act.agent && first.act.agent.lane != Agent::all;
}

inline History::Set History::push(Node node) {
  if (node.relayed == 0 && (node.rest == 0 || node.rest == node.stamp)) return node.stamp;
  if ((node.rest & list_bit) != 0) {
    const Node& newest = nodes_[node.rest & ~list_bit];
    if (newest.stamp == node.stamp && newest.relayed == node.relayed) return node.rest;
  }
  if (nodes_.empty() || nodes_.back() != node) nodes_.emplace_back() = node;
  return list_bit | static_cast<Set>(nodes_.size() - 1);
}

template <class Predicate>
void History::walk(Set set, Predicate goes_on) {
  while (set != 0) {
    const Node node = (set & list_bit) != 0 ? nodes_[set & ~list_bit] : Node{set};
    if (!goes_on(node)) return;
    set = node.rest;
  }
}

History::Set History::list_of(std::span<const Node> newest_first) {
  Set set = 0;
  for (const Node& node : std::views::reverse(newest_first))
    set = push({node.stamp, set, node.relayed});
  return set;
}

// Accesses

void History::touch(const Record& record, const Runs& runs, const Ordering& ordering,
                    RaceList& races) {
  const OrderedAccess& act = record.act;
  only_read_ &= !act.writes;
  has_atomic_stores_ |= act.atomic && !act.reads;
  const Stamp number = enter(record) << lane_bits;
  const bool is_plain = !act.atomic && !weak_;
  Visit visit{0, ordering, races};
  for (const Run& run : runs.all) {
    visit.stamp = number | ((run.lane - (run.location >> record.stripe)) & lane_mask);
    if (!is_plain || !touch_quickly(run, visit.stamp, act.writes ? stores : loads))
      touch_run(run, visit);
  }
}

/// The usual case: one granule, with at most one earlier store and load that need a look.
inline bool History::touch_quickly(const Run& run, Stamp stamp, Role role) {
  ShadowPage& shadow = page(run.location / ShadowPage::size);
  if (!shadow.is_granule(run.location, run.size) || !shadow.has(role) || shadow.has(atomics))
    return false;
  const auto is_own = [&](Set set) {
    return (set & list_bit) == 0 && same_lanes(set, stamp) &&
           entry(set).act.coherence == entry(stamp).act.coherence;
  };
  const auto precedes = [&](Set set) {
    return (set & list_bit) == 0 && entry(set).compared_with == stamp >> lane_bits &&
           entry(set).precedes;
  };
  const Set store = shadow.has(stores) ? shadow.cell(stores, run.location) : 0;
  Set& set = shadow.cell(role, run.location);
  if (role == loads) {
    if (store != 0 && !precedes(store) && !is_own(store)) return false;
    set = push({stamp, set});
    return true;
  }
  const Set load = shadow.has(loads) ? shadow.cell(loads, run.location) : 0;
  if ((store != 0 && !is_own(store)) || (load != 0 && !is_own(load))) return false;
  if (load != 0) shadow.cell(loads, run.location) = 0;
  set = stamp;
  return true;
}

void History::touch_run(const Run& run, Visit& visit) {
  const OrderedAccess& act = entry(visit.stamp).act;
  ShadowPage::split(run.location, run.size, [&](std::uint64_t number, auto from, auto to) {
    ShadowPage& shadow = page(number);
    shadow.for_runs(from, to, [&](auto first, auto end, const ShadowPage::Cells& sets) {
      visit.location = number * ShadowPage::size + first;
      visit.size = end - first;
      visit.sets = sets;
      if (sets[relays] != 0 && !act.reads) withdraw_relays(visit);
      act.writes && !act.atomic ? store(visit) : load_or_atomic(visit);
      for (std::uint32_t role = 0; role < sets.size(); ++role) {
        if (visit.sets[role] != sets[role]) shadow.fill(role, first, end, visit.sets[role]);
      }
    });
  });
}

inline void History::load_or_atomic(Visit& visit) {
  const OrderedAccess& act = entry(visit.stamp).act;
  const auto check = [&](Role role) {
    walk(visit.sets[role], [&](const Node& node) {
      const Outcome outcome = compare(node.stamp, visit);
      if (!outcome.race && weak_) note_relay(node.stamp, visit);
      return outcome.race < scope_;  // there is no wider race to find
    });
  };
  check(stores);
  if (act.writes) check(loads);
  if (!act.atomic || usage_.atomic < scope_ || (weak_ && has_atomic_stores_)) check(atomics);
  const Role role = act.atomic ? atomics : loads;
  visit.sets[role] = push({visit.stamp, visit.sets[role]});
}

inline void History::store(Visit& visit) {
  const OrderedAccess& act = entry(visit.stamp).act;
  for (const Role role : {stores, loads, atomics}) {
    if (visit.sets[role] == 0) continue;
    kept_.clear();
    // Of the stores that it races with, the farthest stays: that race may be allowed, and must
    // then hide no other.
    std::optional<Reach> farthest;
    Node rival;
    walk(visit.sets[role], [&](const Node& node) {
      const Outcome outcome = compare(node.stamp, visit);
      if (!outcome.race && !hides(act, entry(node.stamp).act, outcome.same_agent)) {
        kept_.push_back(node);
        if (weak_) note_relay(node.stamp, visit);
      } else if (role == stores && outcome.race > farthest) {
        farthest = outcome.race;
        rival = node;
      }
      return true;
    });
    if (farthest) kept_.push_back(rival);
    if (kept_.size() > 8) drop_repeats(kept_);
    visit.sets[role] = list_of(kept_);
  }
  visit.sets[stores] = push({visit.stamp, visit.sets[stores]});
}

/// Whether all that is ordered after this store is also ordered after an earlier access, which is
/// ordered before it. Location order is not transitive where accesses have different guarantees.
inline bool History::hides(const OrderedAccess& store, const OrderedAccess& earlier,
                           bool same_agent) const {
  if (store.coherence.is_private) return true;
  if (earlier.coherence.is_private) return false;
  if (weak_) return same_agent && !earlier.reads && earlier.coherence == store.coherence;
  return same_agent || !usage_.is_private;
}

inline History::Outcome History::compare(Stamp earlier, Visit& visit) {
  Entry& first = entry(earlier);
  const Entry& second = entry(visit.stamp);
  if (!first.act.writes && !second.act.writes) return {};
  const bool in_place = first.tile != 0 && first.tile == second.tile && !first.act.writes &&
                        first.act.agent == second.act.agent;
  if (in_place || same_lanes(earlier, visit.stamp)) return {.same_agent = true};
  if (first.act.atomic && second.act.atomic) return compare_lanes(earlier, visit);
  if (first.compared_with != visit.stamp >> lane_bits) {
    OrderedAccess x = first.act, y = second.act;
    x.agent.lane = y.agent.lane = Agent::all;
    first.compared_with = visit.stamp >> lane_bits;
    first.precedes = !visit.ordering.gap(x, y) && (first.store == 0 || first.store != second.store);
  }
  return first.precedes ? Outcome{} : compare_lanes(earlier, visit);
}

History::Outcome History::compare_lanes(Stamp earlier, Visit& visit) {
  const Entry &first = entry(earlier), &second = entry(visit.stamp);
  const int stripe = std::min(first.stripe, second.stripe);
  Outcome outcome{.same_agent = true};
  const std::uint64_t end = visit.location + visit.size;
  for (std::uint64_t at = visit.location, next = 0; at < end; at = next) {
    next = std::min(end, ((at >> stripe) + 1) << stripe);
    const OrderedAccess x = act_at(earlier, at), y = act_at(visit.stamp, at);
    const Reach distance = common_reach(x.agent, y.agent);
    if (distance == Reach::invocation) continue;
    outcome.same_agent = false;
    if (x.atomic && y.atomic && distance <= std::min(x.coherence.reach, y.coherence.reach))
      continue;
    const bool overlaps = first.store != 0 && first.store == second.store && x.agent == y.agent;
    const auto cause = overlaps ? Race::Cause::overlap : visit.ordering.gap(x, y);
    if (!cause || (cause == Race::Cause::not_visible && is_relayed(earlier, y, at, visit)))
      continue;
    visit.races.add({*cause, distance, at, y.agent, y.writes, x.agent, first.site, x.writes},
                    next - at, x.writes && y.writes && !x.atomic && !y.atomic);
    outcome.race = std::max(outcome.race, std::optional(distance));
  }
  return outcome;
}

// Chains of availability or visibility that run through an access to the same location

/// For an earlier access that does not race with the one at hand.
void History::note_relay(Stamp earlier, Visit& visit) {
  const OrderedAccess &first = entry(earlier).act, &second = entry(visit.stamp).act;
  if (first.reads || first.coherence.is_private || second.coherence.is_private) return;
  const Reach reach = second.coherence.reach;
  const auto note = [&](Stamp direction) {
    if (second
            .atomic) {  // which can be free of races and yet unordered, or ordered only as a write
      OrderedAccess y = act_at(visit.stamp, visit.location);
      y.writes = direction != inward_bit;
      if (visit.ordering.gap(act_at(earlier, visit.location), y) &&
          !is_relayed(earlier, y, visit.location, visit))
        return;
    }
    visit.sets[relays] = push({visit.stamp, visit.sets[relays], earlier | direction});
  };
  if (second.writes && first.coherence.reach < std::min(reach, scope_)) note(0);
  if (second.reads && reach > usage_.visible) note(inward_bit);
}

/// A store can have the stamp of an earlier one, but what relayed that does not relay this.
void History::withdraw_relays(Visit& visit) {
  kept_.clear();
  walk(visit.sets[relays], [&](const Node& node) {
    if (node.store() != visit.stamp) kept_.push_back(node);
    return true;
  });
  visit.sets[relays] = list_of(kept_);
}

bool History::is_relayed(Stamp earlier, const OrderedAccess& later, std::uint64_t location,
                         const Visit& visit) {
  if (visit.sets[relays] == 0) return false;
  if (later.agent.lane == Agent::all) {
    const WorkgroupShape& shape = visit.ordering.shape();
    for (std::uint32_t i = 0; i < shape.invocations; ++i) {
      OrderedAccess one = later;
      one.agent = {later.agent.workgroup, i / shape.subgroup_size, i % shape.subgroup_size};
      if ((later.agent.subgroup == Agent::all || later.agent.subgroup == one.agent.subgroup) &&
          visit.ordering.gap(act_at(earlier, location), one) &&
          !is_relayed(earlier, one, location, visit))
        return false;
    }
    return true;
  }
  const Agent writer = act_at(earlier, location).agent;
  bool relayed = false;
  walk(visit.sets[relays], [&](const Node& node) {
    if (node.store() != earlier) return true;
    const OrderedAccess relay = act_at(node.stamp, location);
    const Reach onward = common_reach(relay.agent, later.agent);
    const bool goes_on =
        (node.relayed & inward_bit) == 0
            ? later.writes || common_reach(writer, later.agent) <= onward
            : !later.writes &&
                  onward < std::min(relay.coherence.reach, common_reach(writer, relay.agent));
    // From there on, the store travels as one that the relay had made itself.
    OrderedAccess as_store = relay;
    as_store.reads = false;
    as_store.writes = true;
    relayed = goes_on && !visit.ordering.gap(as_store, later);
    return !relayed;
  });
  return relayed;
}

// Garbage

/// Of the like accesses of one agent, the newest stands for all.
void History::drop_repeats(std::vector<Node>& newest_first) {
  std::set<std::array<std::uint32_t, 5>> seen;
  std::erase_if(newest_first, [&](const Node& node) {
    const Entry& made = entry(node.stamp);
    const OrderedAccess& act = made.act;
    std::uint32_t kind = node.stamp & lane_mask;
    for (const bool flag :
         {act.agent.lane == Agent::all, act.coherence.is_private, act.reads, act.writes})
      kind = 2 * kind + flag;
    kind =
        ((kind * 4 + static_cast<int>(act.coherence.reach)) * 4 + act.carriers) * 64 + made.stripe;
    return !seen.insert({act.agent.workgroup, act.agent.subgroup, kind, made.tile, node.relayed})
                .second;
  });
}

void History::collect_garbage() {
  std::vector<Entry> entries(1);
  std::vector<Node> nodes;
  std::vector<std::uint32_t> numbers(entries_.size());
  std::vector<Set> lists(nodes_.size());
  const auto moved = [&](Stamp stamp) {
    std::uint32_t& number = numbers[stamp >> lane_bits];
    if (number == 0 && stamp != 0) {
      number = static_cast<std::uint32_t>(entries.size());
      entries.push_back({static_cast<const Record&>(entry(stamp))});
    }
    return number << lane_bits | (stamp & lane_mask);
  };
  const auto moved_list = [&](Set set, const std::vector<Stamp>& live_stores) {
    kept_.clear();
    walk(set, [&](const Node& node) {
      if (node.relayed == 0 || entry(node.store()).act.atomic ||
          std::ranges::count(live_stores, node.store()) != 0)
        kept_.push_back(node);
      return true;
    });
    drop_repeats(kept_);
    set = 0;
    for (const Node& node : std::views::reverse(kept_)) {
      nodes.push_back({moved(node.stamp), set, moved(node.store()) | (node.relayed & inward_bit)});
      set = list_bit | static_cast<Set>(nodes.size() - 1);
    }
    return set;
  };

  std::size_t cells = 0;
  std::vector<Stamp> live_stores;
  for (auto& [number, shadow] : pages_) {
    for (std::size_t i = 0; Set& set : shadow.cells(relays)) {
      live_stores.clear();
      walk(shadow.cells(stores).empty() ? 0 : shadow.cells(stores)[i++], [&](const Node& node) {
        live_stores.push_back(node.stamp);
        return true;
      });
      set = moved_list(set, live_stores);
    }
    for (const Role role : {stores, loads, atomics}) {
      cells += shadow.cells(role).size();
      for (Set& set : shadow.cells(role)) {
        if ((set & list_bit) == 0) {
          set = moved(set);
          continue;
        }
        Set& list = lists[set & ~list_bit];
        if (list == 0) list = moved_list(set, {});
        set = list;
      }
    }
  }
  entries_ = std::move(entries);
  nodes_ = std::move(nodes);
  // Room for enough new ones to pay for the next sweep.
  constexpr std::size_t most = list_bit >> lane_bits;
  room_ = std::max(room_, 2 * (entries_.size() + nodes_.size()) + cells / 16);
  room_ = std::min(room_, nodes_.size() + most - 2);
  if (entries_.size() > most / 2)
    throw Unsupported("too many separate accesses to check them for races");
}

}  // namespace coopref::races
