#include "emulator/numeric/summation.h"

namespace coopref {

std::optional<int> block_length(const Summation& summation) {
  struct {
    std::optional<int> operator()(const ExactSum& rule) { return rule.block; }
    std::optional<int> operator()(const RoundedSum& rule) { return rule.block; }
    std::optional<int> operator()(const AlignedSum& rule) { return rule.block; }
    std::optional<int> operator()(const WidenedSum& rule) { return 2 * rule.half.block; }
    std::optional<int> operator()(const Cdna3Sum& rule) { return rule.block; }
    std::optional<int> operator()(const Rdna3Sum&) { return 2; }
    std::optional<int> operator()(const Rdna4Sum& rule) {
      return 2 * rule.group * static_cast<int>(rule.steps.size());
    }
  } length;
  return std::visit(length, summation);
}

bool fixes_nan(const Summation& summation) {
  return !std::holds_alternative<ExactSum>(summation) &&
         !std::holds_alternative<RoundedSum>(summation);
}

}  // namespace coopref
