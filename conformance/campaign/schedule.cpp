#include "conformance/campaign/schedule.h"

#include <algorithm>

namespace coopref {
namespace {

// An index takes the best of so many candidates that no known finding threatens.
constexpr std::uint32_t contenders = 3;
// Known findings may threaten all that a device can do, so the search has an end.
constexpr std::uint32_t max_candidates = 64;
// Steering must put nothing out of reach. So one case in eight takes the first safe candidate,
// whatever it covers, and one in 128 takes the very first, whatever threatens it.
constexpr std::uint64_t chance_period = 8, daring_period = 128;

}  // namespace

ScheduledCase BlockSchedule::next() {
  const std::uint64_t index = next_++;
  const std::size_t which = index % shapers_.size();
  const std::uint64_t turn = index / shapers_.size();
  const CaseSource& shaper = shapers_[which];

  std::optional<ScheduledCase> best;
  std::vector<FeaturePairs::Pair> best_gain;
  std::uint32_t wanted = turn % chance_period == 0 ? 1 : contenders;
  for (std::uint32_t candidate = 0; candidate < max_candidates && wanted > 0; ++candidate) {
    GeneratedCase generated = shaper.generator.candidate(seed_, index, candidate);
    keep_to(shaper.cuda_tools, generated.test);
    const auto statements = statement_features(generated.test, shaper.listed);
    const bool must_take = turn % daring_period == 0 || (!best && candidate + 1 == max_candidates);
    const auto threatens = [&](const KnownFinding& known) { return known.threatens(statements); };
    if (!must_take && std::ranges::any_of(shaper.known, threatens)) continue;
    --wanted;
    auto gain = covered_[which].missing(statements);
    if (best && gain.size() <= best_gain.size()) continue;
    best = {index, which, candidate, std::move(generated)};
    best_gain = std::move(gain);
  }
  covered_[which].add(best_gain);
  return *std::move(best);
}

}  // namespace coopref
