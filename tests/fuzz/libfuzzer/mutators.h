// Changes that keep an input's structure, since changed bytes seldom pass parsing or validation.
#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <string_view>

namespace coopref::fuzz {

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  std::size_t below(std::size_t count) { return engine_() % count; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  template <class Range>
  auto& pick(Range& range) {
    return range[below(std::size(range))];
  }

  /// A small number, or one at or beside a power of two.
  std::uint64_t edge() {
    if (one_in(2)) return below(one_in(2) ? 5 : 66);
    return (std::uint64_t{1} << below(one_in(8) ? 64 : 33)) + (one_in(2) ? 0 : below(3) - 1);
  }

 private:
  std::mt19937 engine_;
};

// Each may take parts from `donor`, and gives nothing for an input that it cannot take apart.
std::optional<std::string> mutate_npy(std::string_view input, std::string_view donor,
                                      Random& random);
std::optional<std::string> mutate_json(std::string_view input, std::string_view donor,
                                       Random& random);
std::optional<std::string> mutate_spirv(std::string_view input, std::string_view donor,
                                        Random& random);
std::optional<std::string> mutate_ptx(std::string_view input, std::string_view donor,
                                      Random& random);

}  // namespace coopref::fuzz
