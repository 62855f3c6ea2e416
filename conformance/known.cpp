#include "conformance/known.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "conformance/toolchains.h"
#include "device_runners/emulated_name.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

/// The phase in which a case died is no feature of its statements, and is left aside.
bool is_in_one(const std::vector<Features>& statements, const Features& signature) {
  return std::ranges::any_of(statements, [&](const Features& features) {
    return std::ranges::all_of(signature, [&](const std::string& feature) {
      return features.contains(feature) || feature.starts_with("phase:");
    });
  });
}

std::size_t edit_distance(std::string_view x, std::string_view y) {
  std::vector<std::size_t> row(y.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : x) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t best =
          std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter != y[j - 1])});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

Features vocabulary() {
  Features all = toolchain_features({Language::slang, true});
  for (const std::string& profile : builtin_profile_names())
    all.merge(possible_features(load_profile(profile).capabilities));
  for (const Type type : all_of<Type>())
    all.insert({fmt::format("type:{}", type), fmt::format("from:{}", type)});
  for (const Phase phase : all_of<Phase>()) all.insert(fmt::format("phase:{}", phase));
  return all;
}

}  // namespace

bool KnownFinding::concerns(const DeviceInfo& device, const std::string& profile) const {
  // A fault of Slang or of a pass comes before any device.
  if (is_executor(result.api) && choice_behind(result.signature) != ToolchainChoice{})
    return device.id.api != Api::emulator && takes_cuda(result.api) == takes_cuda(device.id.api);
  return result.api == device.id.api &&
         has_emulated_name(result.device) == has_emulated_name(device.name) &&
         (result.device == device.name || (!profile.empty() && result.profile == profile));
}

bool KnownFinding::covers(Verdict verdict, const Features& signature) const {
  // One fault is a violation in a portable case and a deviation in a profile case; but a known
  // deviation is something legal, and must not excuse a violation.
  const bool same_kind = verdict == result.verdict ||
                         (verdict == Verdict::deviation && result.verdict == Verdict::violation);
  return same_kind && std::ranges::includes(signature, result.signature);
}

bool KnownFinding::threatens(const std::vector<Features>& statements) const {
  if (in_one_statement) return is_in_one(statements, result.signature);
  return std::ranges::all_of(result.signature, [&](const std::string& feature) {
    return is_in_one(statements, {feature});
  });
}

std::vector<KnownFinding> load_known(const std::vector<std::string>& paths) {
  std::vector<KnownFinding> known;
  for (const std::string& given : paths) {
    for (const auto& path : case_paths(given)) {
      if (path.parent_path().filename() == "unreduced") continue;
      const CaseFile file = load_case(path);
      if (!file.result || file.result->signature.empty())
        throw InvalidInput(fmt::format("{}: it holds no finding", path.string()));
      known.push_back({path.stem(), *file.result, all_statements(file.test.program.body).size(),
                       is_in_one(statement_features(file.test, {}), file.result->signature)});
    }
  }
  return known;
}

std::vector<std::string> misspelt_features(const KnownFinding& known) {
  static const Features all = vocabulary();
  std::vector<std::string> complaints;
  for (const std::string& feature : known.result.signature) {
    // A device may list any tile, and a user's profile may name any path.
    if (all.contains(feature) || feature.starts_with("tile:") || feature.starts_with("path:"))
      continue;
    const std::string& nearest = *std::ranges::min_element(
        all, {}, [&](const std::string& other) { return edit_distance(feature, other); });
    complaints.push_back(fmt::format(
        "the known finding {:?} matches nothing, since no case has the feature {:?}; the nearest "
        "is {:?}",
        known.name, feature, nearest));
  }
  return complaints;
}

Features signature_of(const Case& test, const Judgement& judgement, const Capabilities& listed) {
  Features signature = case_features(test, listed);
  if (is_crash_or_timeout(judgement.verdict))
    signature.insert(fmt::format("phase:{}", judgement.phase));
  return signature;
}

}  // namespace coopref
