#include "emulator/memory/knowledge.h"

namespace coopref::races {

void Knowledge::add(const Fact& fact) {
  if (fact.clock.empty() && fact.own == 0) return;
  const auto place = std::ranges::lower_bound(facts_, fact.key, {}, &Fact::key);
  if (place == facts_.end() || place->key != fact.key) {
    facts_.insert(place, fact);
    return;
  }
  place->clock |= fact.clock;
  place->own = std::max(place->own, fact.own);
}

void Knowledge::add(const Knowledge& other, Storages carriers) {
  for (const Fact& fact : other) {
    if ((storage_bit(fact.key.carrier) & carriers) != 0) add(fact);
  }
}

void Knowledge::add_from(const Knowledge& other, const WorkgroupShape& shape, const Agent& subgroup,
                         LaneSet lanes) {
  for (const Fact& fact : other) {
    if (fact.key.domain.level == Reach::invocation) continue;
    Fact told{fact.key, fact.clock};
    if (fact.own != 0) told.clock |= Clock(shape, subgroup, lanes, fact.own);
    add(told);
  }
}

}  // namespace coopref::races
