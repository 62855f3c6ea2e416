#include "conformance/reduction/reducer.h"

#include <algorithm>

#include "conformance/reduction/grouping.h"
#include "emulator/program/walk.h"

namespace coopref {

Reducer::Reducer(Subject subject, Case test, Judgement judgement, Device::Seconds budget)
    : subject_(std::move(subject)),
      test_(std::move(test)),
      judgement_(std::move(judgement)),
      original_(case_features(test_, subject_.listed)),
      deadline_(std::chrono::steady_clock::now() + budget) {}

void Reducer::reduce(Depth depth) {
  // After a success the next edit takes the place of the last, so a pass goes on where it is.
  for (bool progress = !find_known(false); std::exchange(progress, false);) {
    Shrinker shrinker(test_, subject_.listed, subject_.profile, depth);
    for (std::size_t edit = 0; edit < shrinker.size();) {
      if (std::chrono::steady_clock::now() >= deadline_) return;
      if (auto smaller = shrinker.candidate(edit);
          smaller && stays_clear(*smaller, depth) && take_if_alike(*std::move(smaller))) {
        if (find_known(false)) return;
        shrinker = Shrinker(test_, subject_.listed, subject_.profile, depth);
        progress = true;
      } else {
        ++edit;
      }
    }
    minimal_ = minimal_ || !progress;
  }
}

/// An edit may trip another fault, which then hides this one. So none may lead into a corner of
/// tensor addressing, and a constant that shrinks to 0 or 1 may add no feature at all.
bool Reducer::stays_clear(const Case& candidate, Depth depth) const {
  const Features had = case_features(test_, subject_.listed);
  return std::ranges::all_of(case_features(candidate, subject_.listed), [&](const auto& feature) {
    return had.contains(feature) || (depth == Depth::features && !feature.starts_with("layout:"));
  });
}

bool Reducer::take_if_alike(Case candidate) {
  Judgement again;
  try {
    again = subject_.judge(candidate);
  } catch (const InvalidKernel&) {
    return false;  // a fault of coopref must not cost the device's
  }
  const bool alike =
      again.phase == judgement_.phase && again.site == judgement_.site &&
      (again.verdict == judgement_.verdict ||
       (again.verdict == Verdict::violation && judgement_.verdict == Verdict::deviation));
  if (!alike) return false;
  test_ = std::move(candidate);
  judgement_ = std::move(again);
  if (subject_.on_step) subject_.on_step(*this);
  return true;
}

const KnownFinding* Reducer::find_known(bool minimal) const {
  if (subject_.known.empty()) return nullptr;
  const Features signature = signature_of(test_, judgement_, subject_.listed);
  // A longer case may have a known finding's features by chance. But each step of reducing a
  // timeout takes five times the limit.
  const bool any_length = minimal || judgement_.verdict == Verdict::timeout;
  const std::size_t length = all_statements(test_.program.body).size();
  // A compiler that fails in the same place needs no reduction to be recognized.
  const auto site = judgement_.phase == Phase::compile ? group_by_site(judgement_) : std::nullopt;
  const auto found = std::ranges::find_if(subject_.known, [&](const KnownFinding& known) {
    if (site == known.result.group) return true;
    return (any_length || length <= known.length) && known.covers(judgement_.verdict, signature);
  });
  return found == subject_.known.end() ? nullptr : &*found;
}

const KnownFinding* Reducer::known() const { return find_known(minimal_); }

std::string Reducer::group() const {
  if (auto by_site = group_by_site(judgement_)) return *std::move(by_site);
  return fmt::format(
      "{}: {}", failure_kind(judgement_),
      minimal_ ? needs_of(test_, original_, subject_.listed) : "not reduced in time");
}

}  // namespace coopref
