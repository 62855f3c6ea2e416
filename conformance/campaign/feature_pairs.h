#pragma once

#include <map>
#include <unordered_set>

#include "conformance/features.h"

namespace coopref {

/// Features by number, and the pairs of them that have met in one statement.
class FeaturePairs {
 public:
  using Id = std::uint16_t;
  using Pair = std::pair<Id, Id>;  // the first name sorts before the second

  /// Numbers count up from 0, in the order in which names are first seen.
  Id id_of(const std::string& feature);
  const std::vector<std::string>& names() const { return names_; }

  /// The pairs of these statements that have not been added, once each.
  std::vector<Pair> missing(const std::vector<Features>& statements);
  void add(const std::vector<Pair>& pairs);

 private:
  static std::uint32_t key(Pair pair) { return pair.first << 16 | pair.second; }

  std::map<std::string, Id> ids_;
  std::vector<std::string> names_;
  std::unordered_set<std::uint32_t> met_;
};

}  // namespace coopref
