#include "emulator/explain/search.h"

#include <cmath>
#include <list>

#include "emulator/explain/accuracy.h"
#include "emulator/explain/excerpt.h"
#include "emulator/numeric/parallel.h"

namespace coopref {
namespace {

/// A rule in an order. There are too many to make a Recipe of each.
struct Trial {
  const Recipe* rule;
  const GemmOrder* order;

  Recipe recipe() const {
    Recipe whole = *rule;
    whole.order = *order;
    return whole;
  }

  /// The first `most` elements in which it differs from what was observed.
  std::vector<Position> differences(const Gemm& given, const Observed& observed, std::size_t most,
                                    unsigned threads) const {
    const Gemm gemm = rule->read(given);
    const GemmSettings settings{*order, observed.type, threads};
    const Bytes computed = gemm.compute(rule->summation, settings);
    const bool nan_is_known = gemm.fixes_nan(rule->summation, settings);
    const std::uint32_t size = size_of(observed.type);
    const std::size_t m = gemm.result_shape().end()[-2], n = gemm.result_shape().back();
    const auto is_nan = [&](Bits bits) { return std::isnan(to_double(observed.type, bits)); };
    std::vector<Position> found;
    for (std::size_t i = 0; i * size < computed.size() && found.size() < most; ++i) {
      const Bits x = read_bits(&computed[i * size], size);
      const Bits y = read_bits(&observed.bytes[i * size], size);
      if (x != y && (nan_is_known || !is_nan(x) || !is_nan(y)))
        found.push_back({i / n / m, i / n % m, i % n});
    }
    return found;
  }
};

/// Compares trials with the result. Where one fails, most others fail too, so the places of the
/// latest failures are kept as small products and tried first.
class Sieve {
 public:
  Sieve(const Gemm& gemm, const Observed& observed, unsigned threads)
      : gemm_(gemm),
        observed_(observed),
        threads_(threads),
        survey_(Excerpt::spread(gemm, observed, 128)) {}

  Strength weigh() {
    const std::vector<Position> telling = inexact_elements(survey_.gemm(), survey_.observed());
    remember(survey_.gemm(), survey_.observed(), telling);
    return {surveyed(), telling.size()};
  }

  /// Those that pass where others have failed.
  std::vector<Trial> sift(const std::vector<Trial>& trials) const {
    std::vector<char> passed(trials.size());
    run_in_parallel(trials.size(), threads_,
                    [&](std::size_t i) { passed[i] = static_cast<char>(passes(trials[i])); });
    std::vector<Trial> left;
    for (std::size_t i = 0; i < trials.size(); ++i) {
      if (passed[i]) left.push_back(trials[i]);
    }
    return left;
  }

  bool matches(Trial trial) {
    const bool survey_is_all = surveyed() * size_of(observed_.type) == observed_.bytes.size();
    return passes(trial) && matches(trial, survey_.gemm(), survey_.observed()) &&
           (survey_is_all || matches(trial, gemm_, observed_));
  }

  double equal_share(Trial trial) const {
    const auto differences =
        trial.differences(survey_.gemm(), survey_.observed(), surveyed(), threads_);
    return 1 - static_cast<double>(differences.size()) / static_cast<double>(surveyed());
  }

 private:
  std::size_t surveyed() const { return survey_.observed().bytes.size() / size_of(observed_.type); }

  bool passes(Trial trial) const {
    return std::ranges::all_of(failures_, [&](const Excerpt& place) {
      return trial.differences(place.gemm(), place.observed(), 1, 1).empty();
    });
  }

  bool matches(Trial trial, const Gemm& gemm, const Observed& observed) {
    const std::vector<Position> differences = trial.differences(gemm, observed, 256, threads_);
    remember(gemm, observed, differences);
    return differences.empty();
  }

  void remember(const Gemm& gemm, const Observed& observed, const std::vector<Position>& places) {
    if (places.empty()) return;
    failures_.push_front(Excerpt::around(gemm, observed, places));
    if (failures_.size() > 16) failures_.pop_back();
  }

  const Gemm& gemm_;
  const Observed& observed_;
  unsigned threads_;
  Excerpt survey_;
  std::list<Excerpt> failures_;
};

}  // namespace

SearchResult search_recipes(const Gemm& gemm, const Observed& observed,
                            const SearchOptions& options) {
  constexpr std::size_t most_orders_at_once = 256;
  const std::vector<Recipe> rules = distinct_rules(gemm, options);
  const std::vector<GemmOrder> orders = library_orders(gemm, observed.type, options.order);
  std::vector<const Recipe*> open, first_rules;
  for (const Recipe& rule : rules) open.push_back(&rule);
  const auto trials_of = [&](std::span<const GemmOrder> some) {
    std::vector<Trial> trials;
    for (const GemmOrder& order : some) {
      for (const Recipe* rule : open) {
        if (is_worth_trying(*rule, order, options.order, gemm)) trials.push_back({rule, &order});
      }
    }
    return trials;
  };

  Sieve sieve(gemm, observed, options.threads);
  SearchResult result;
  if (is_float(observed.type)) result.strength = sieve.weigh();
  // The first orders go in small groups, to learn where trials fail.
  for (std::size_t first = 0, count = 1; first < orders.size(); first += count) {
    count = std::min({first + 1, most_orders_at_once, orders.size() - first});
    for (const Trial trial : sieve.sift(trials_of(std::span(orders).subspan(first, count)))) {
      if (std::ranges::count(open, trial.rule) == 0 || !sieve.matches(trial)) continue;
      const bool is_rival = !result.matches.empty() && result.matches[0].order != *trial.order;
      (is_rival ? result.rivals : result.matches).push_back(trial.recipe());
      if (!is_rival) {
        first_rules.push_back(trial.rule);
      } else if (std::ranges::count(first_rules, trial.rule) == 0) {
        std::erase(open, trial.rule);
      } else {
        for (const Recipe* rule : first_rules) std::erase(open, rule);
      }
    }
  }
  if (!result.matches.empty()) return result;

  result.strength.reset();
  const auto is_one_chain = [&](GemmOrder order) {
    order.tf32_rounding = options.order.tf32_rounding;
    return order == options.order;
  };
  for (const Trial trial :
       trials_of({orders.begin(), std::ranges::find_if_not(orders, is_one_chain)})) {
    const double share = sieve.equal_share(trial);
    if (result.nearest && share <= result.nearest_share) continue;
    result.nearest = trial.recipe();
    result.nearest_share = share;
  }
  return result;
}

}  // namespace coopref
