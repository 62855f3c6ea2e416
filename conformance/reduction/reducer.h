// Shrinks a failing case, and says which group it belongs to.
#pragma once

#include "conformance/known.h"
#include "conformance/reduction/shrinker.h"

namespace coopref {

class Reducer {
 public:
  using Judge = std::function<Judgement(const Case&)>;

  /// What the case fails on. The references must outlive the reducer.
  struct Subject {
    const Capabilities& listed;
    const std::optional<Profile>& profile;
    Judge judge;
    std::span<const KnownFinding> known;          // those that concern it
    std::function<void(const Reducer&)> on_step;  // called whenever the case has shrunk
  };

  Reducer(Subject subject, Case test, Judgement judgement, Device::Seconds budget);

  /// Goes on until no edit fails alike, the time is up, or the case is plainly a known finding.
  /// Features come before values.
  /// A deviation may become a violation, which shows that no rounding was to blame.
  void reduce(Depth depth);

  const Case& test() const { return test_; }
  const Judgement& judgement() const { return judgement_; }

  /// Whether no feature can be taken out.
  bool is_minimal() const { return minimal_; }
  /// The known finding that it is, if any.
  const KnownFinding* known() const;
  /// What it has in common with other failures of the same fault, in words.
  std::string group() const;

 private:
  bool stays_clear(const Case& candidate, Depth depth) const;
  bool take_if_alike(Case candidate);
  const KnownFinding* find_known(bool minimal) const;

  Subject subject_;
  Case test_;
  Judgement judgement_;
  Features original_;
  std::chrono::time_point<std::chrono::steady_clock, Device::Seconds> deadline_;
  bool minimal_ = false;
};

}  // namespace coopref
