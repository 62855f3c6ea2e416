#include "conformance/campaign/schedule.h"

#include <algorithm>

namespace coopref {
namespace {

constexpr std::uint32_t candidates = 3;
// One case in so many is left to chance, so that steering puts nothing out of reach.
constexpr std::uint64_t unsteered_period = 8;

}  // namespace

ScheduledCase BlockSchedule::next() {
  const std::uint64_t index = next_++;
  const std::size_t which = index % shapers_.size();
  const Shaper& shaper = shapers_[which];
  const bool steered = index / shapers_.size() % unsteered_period != 0;

  std::optional<ScheduledCase> best;
  std::vector<FeaturePairs::Pair> best_gain;
  bool best_is_safe = false;
  for (std::uint32_t candidate = 0; candidate < (steered ? candidates : 1); ++candidate) {
    GeneratedCase generated = shaper.generator.candidate(seed_, index, candidate);
    const auto statements = statement_features(generated.test, shaper.listed);
    const Features all = shaper.known.empty() ? Features{} : united(statements);
    const bool safe = std::ranges::none_of(
        shaper.known, [&](const KnownFinding& known) { return known.threatens(all); });
    auto gain = covered_[which].missing(statements);
    if (best && std::pair(safe, gain.size()) <= std::pair(best_is_safe, best_gain.size())) continue;
    best = {index, which, candidate, std::move(generated)};
    best_gain = std::move(gain);
    best_is_safe = safe;
  }
  covered_[which].add(best_gain);
  return *std::move(best);
}

}  // namespace coopref
