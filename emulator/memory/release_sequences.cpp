#include "emulator/memory/release_sequences.h"

#include <utility>

namespace coopref::races {

void ReleaseSequences::read(std::uint64_t location, const OrderedAccess& atomic,
                            const Semantics& semantics, Ordering& ordering) const {
  const auto found = locations_.find(location);
  if (found == locations_.end() || !found->second.last) return;
  for (const auto& [head, offers] : found->second.sequences) {
    if (head.is_mutual(*found->second.last) && head.is_mutual({atomic.agent, semantics.scope}))
      ordering.read(atomic.agent, atomic.storage, semantics, offers);
  }
}

void ReleaseSequences::write(std::uint64_t location, std::uint32_t size,
                             const OrderedAccess& atomic, const Semantics& semantics,
                             Ordering& ordering) {
  const bool releases = ordering.has_offer(atomic.agent, atomic.storage, semantics);
  if (!releases && !locations_.contains(location)) return;
  Location& written = locations_[location];
  const Writer writer{atomic.agent, semantics.scope};
  written.size = size;
  written.last = writer;
  if (!atomic.reads) {
    std::erase_if(written.sequences,
                  [&](const Sequence& sequence) { return sequence.head.is_mutual(writer); });
  }
  if (releases)
    ordering.write(atomic.agent, atomic.storage, semantics, offers_of(written.sequences, writer));
}

Offers& ReleaseSequences::offers_of(std::vector<Sequence>& sequences, const Writer& head) const {
  for (Sequence& sequence : sequences) {
    if (sequence.head.scope == head.scope &&
        (sequence.head.agent == head.agent ||
         common_reach(sequence.head.agent, head.agent) <= narrowest_))
      return sequence.offers;
  }
  return sequences.emplace_back(Sequence{head}).offers;
}

void ReleaseSequences::overwrite(std::uint64_t location, std::uint64_t size) {
  for (auto each = locations_.lower_bound(location + size); each != locations_.begin();) {
    auto& [start, written] = *--each;
    if (start + written.size <= location) return;
    written.last.reset();
  }
}

void ReleaseSequences::forget_ended(std::uint64_t location,
                                    const std::multiset<std::uint32_t>& running) {
  const auto found = locations_.find(location);
  if (found == locations_.end()) return;
  const auto ended = [&](const Domain& domain) {
    return domain.level < Reach::device && !running.contains(domain.workgroup);
  };
  std::vector<Sequence>& sequences = found->second.sequences;
  for (Sequence& sequence : std::exchange(sequences, {})) {
    std::erase_if(sequence.offers, [&](const auto& offer) { return ended(offer.first); });
    if (sequence.offers.empty()) continue;
    for (auto& [domain, offer] : sequence.offers)
      offer.forget([&](const Fact::Key& key) { return ended(key.domain); });
    if (!running.contains(sequence.head.agent.workgroup)) sequence.head.agent = {Agent::all};
    Offers& kept = offers_of(sequences, sequence.head);
    kept.merge(sequence.offers);
    for (const auto& [domain, offer] : sequence.offers) kept[domain].add(offer);
  }
}

}  // namespace coopref::races
