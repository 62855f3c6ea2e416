#include "conformance/differences.h"

#include <algorithm>
#include <cmath>

namespace coopref {

std::vector<BufferDifference> find_differences(const spirv::Executable* executable,
                                               std::span<const Type> types, const Buffers& expected,
                                               const Buffers& got) {
  std::vector<BufferDifference> differences;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const Type type = types[i];
    const std::uint32_t size = size_of(type);
    BufferDifference difference{.buffer = i, .total = expected[i].size() / size};
    for (std::size_t at = 0; at < difference.total; ++at) {
      const Bits x = read_bits(&expected[i][at * size], size),
                 y = read_bits(&got[i][at * size], size);
      if (x == y) continue;
      const double a = to_double(type, x), b = to_double(type, y);
      const auto covers = [&](const spirv::AddressSlot& slot) {
        return at * size - slot.offset < sizeof(Bits);
      };
      if ((std::isnan(a) && std::isnan(b)) ||
          (executable && std::ranges::any_of(executable->buffers[i].addresses, covers)))
        continue;
      if (difference.count++ == 0)
        std::tie(difference.first, difference.expected, difference.got) = std::tuple(at, x, y);
      difference.largest =
          std::isnan(a - b) ? HUGE_VAL : std::max(difference.largest, std::abs(a - b));
    }
    if (difference.count > 0) differences.push_back(difference);
  }
  return differences;
}

}  // namespace coopref
