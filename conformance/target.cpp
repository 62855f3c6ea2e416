#include "conformance/target.h"

#include <algorithm>

#include "conformance/shrinker.h"
#include "emulator/program/walk.h"

namespace coopref {

Target::Target(const TargetOptions& options) : device_(options.worker, options.timeout) {
  if (!options.profile) {
    profile_ = match_profile(name_of(info().id.api), info().name);
  } else if (*options.profile != "none") {
    profile_ = load_profile(*options.profile);
  }
}

std::string Target::description() const {
  return fmt::format("{}: {}, {}, {}", info().id, info().name, info().driver,
                     profile_ ? "profile " + profile_->name : "no profile, so portable cases only");
}

std::pair<Case, Judgement> Target::reduce(const Case& test, Judgement judgement,
                                          Device::Seconds budget, std::span<const CaseFile> known) {
  const auto deadline = std::chrono::steady_clock::now() + budget;
  const auto fails_alike = [&](const Case& candidate) {
    Judgement again = judge(candidate);
    if (again.verdict != judgement.verdict || again.phase != judgement.phase) return false;
    judgement = std::move(again);
    return true;
  };
  const auto is_enough = [&](const Case& smallest) {
    const auto length = [](const Case& of) { return all_statements(of.program.body).size(); };
    return std::chrono::steady_clock::now() >= deadline ||
           std::ranges::any_of(known, [&](const CaseFile& other) {
             // Each step of reducing a timeout would take five times the limit.
             return (judgement.verdict == Verdict::timeout ||
                     length(smallest) <= length(other.test)) &&
                    is_same_finding(record(smallest, judgement), *other.result);
           });
  };
  Case reduced = coopref::reduce(test, info().capabilities, profile_, fails_alike, is_enough);
  return {std::move(reduced), std::move(judgement)};
}

RecordedResult Target::record(const Case& test, const Judgement& judgement) const {
  const Verdict verdict = judgement.verdict;
  Features signature = is_finding(verdict) ? case_features(test, info().capabilities) : Features{};
  if (verdict == Verdict::crash || verdict == Verdict::timeout)
    signature.insert(fmt::format("phase:{}", judgement.phase));
  return {info().id.api, info().name,      info().driver, profile_ ? profile_->name : "",
          verdict,       judgement.detail, signature,     judgement.outputs};
}

}  // namespace coopref
