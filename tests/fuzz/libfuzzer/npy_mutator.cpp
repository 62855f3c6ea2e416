#include <fmt/format.h>

#include "tests/fuzz/libfuzzer/mutators.h"

namespace coopref::fuzz {

/// A new file whose parts agree, for libFuzzer's own mutations to spoil.
std::optional<std::string> mutate_npy(std::string_view, std::string_view, Random& random) {
  const std::uint64_t element_size = 1U << random.below(4);
  std::uint64_t size = element_size;  // it wraps, as a careless reader's would
  std::string shape;
  for (std::size_t axes = random.below(random.one_in(8) ? 100 : 5); axes > 0; --axes) {
    const std::uint64_t extent = random.one_in(4) ? random.edge() : 1 + random.below(3);
    size *= extent;
    shape += fmt::format("{}, ", extent);
  }
  const std::string header = fmt::format(
      "{{'descr': '{}{}{}', 'fortran_order': {}, 'shape': ({}), }}\n", "<>|="[random.below(4)],
      "fiubVc"[random.below(6)], element_size, random.one_in(2) ? "True" : "False", shape);
  const auto version = static_cast<char>(1 + random.below(3));
  std::string file = "\x93NUMPY";
  file += {version, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  file.append(version == 1 ? 0 : 2, 0);
  return file + header + std::string(size % 4096, 'x');
}

}  // namespace coopref::fuzz
