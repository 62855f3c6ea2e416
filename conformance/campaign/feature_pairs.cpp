#include "conformance/campaign/feature_pairs.h"

#include <algorithm>

namespace coopref {

FeaturePairs::Id FeaturePairs::id_of(const std::string& feature) {
  const auto [entry, is_new] = ids_.try_emplace(feature, names_.size());
  if (is_new) names_.push_back(feature);
  return entry->second;
}

std::vector<FeaturePairs::Pair> FeaturePairs::missing(const std::vector<Features>& statements) {
  std::vector<Pair> pairs;
  for (const Features& features : statements) {
    std::vector<Id> earlier;
    for (const std::string& feature : features) {
      const Id second = id_of(feature);
      for (const Id first : earlier) {
        if (!met_.contains(key({first, second}))) pairs.emplace_back(first, second);
      }
      earlier.push_back(second);
    }
  }
  std::ranges::sort(pairs);
  pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());
  return pairs;
}

void FeaturePairs::add(const std::vector<Pair>& pairs) {
  for (const Pair& pair : pairs) met_.insert(key(pair));
}

}  // namespace coopref
