// Random decisions that come out the same on every machine.
//
// C++ leaves open the order in which a call's arguments, and an operator's operands, are evaluated.
// So the generator never draws twice in one such list; a braced list is safe.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

namespace coopref {

/// SplitMix64. The distributions of <random> differ between standard libraries.
class Choices {
 public:
  explicit Choices(std::uint64_t seed) : state_(seed) {}

  std::uint64_t word() {
    std::uint64_t x = state_ += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
  }

  std::uint32_t below(std::uint64_t count) {
    return static_cast<std::uint32_t>((word() >> 32) * count >> 32);
  }
  /// Both ends included.
  std::uint32_t between(std::uint32_t low, std::uint32_t high) {
    return low + below(std::uint64_t{high} - low + 1);
  }
  bool percent(std::uint32_t chance) { return below(100) < chance; }

  /// From `low` to `high`, each power of two being as likely as the next.
  std::uint32_t scaled(std::uint32_t low, std::uint32_t high) {
    const std::uint64_t range = high - low;
    const std::uint64_t reach = std::uint64_t{1} << below(std::bit_width(range) + 1);
    return low + below(std::min(range + 1, reach));
  }

  template <class T>
  T one_of(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }
  template <class Range>
  auto one_of(const Range& items) {
    return items[below(std::size(items))];
  }

  template <class T>
  T weighted(std::initializer_list<std::pair<std::uint32_t, T>> items) {
    std::uint32_t total = 0;
    for (const auto& item : items) total += item.first;
    const auto* item = items.begin();
    for (std::uint32_t left = below(total); left >= item->first; ++item) left -= item->first;
    return item->second;
  }

  template <class Range>
  void shuffle(Range& items) {
    for (std::size_t i = std::size(items); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace coopref
