#include "coopref/approximate.h"

#include "emulator/numeric/function_unit.h"
#include "emulator/profiles/profile.h"

namespace coopref::core {

void approximate(const std::string& profile, Approximation function, Type type,
                 std::span<std::byte> elements) {
  const FunctionUnit* unit = load_profile(profile).function_unit;
  if (!unit) throw Unsupported(fmt::format("profile {} has no approximate functions", profile));
  if (!FunctionUnit::offers(function, type))
    throw Unsupported(fmt::format("profile {} has no {} of {}", profile, function, type));

  const std::uint32_t size = size_of(type);
  auto* next = reinterpret_cast<std::uint8_t*>(elements.data());
  std::array<Bits, 1024> room;
  for (std::size_t left = elements.size() / size; left > 0;) {
    const std::span batch(room.data(), std::min(left, room.size()));
    for (std::size_t i = 0; i < batch.size(); ++i) batch[i] = read_bits(next + i * size, size);
    unit->apply(function, type, batch);
    for (std::size_t i = 0; i < batch.size(); ++i) write_bits(next + i * size, size, batch[i]);
    next += batch.size() * size;
    left -= batch.size();
  }
}

}  // namespace coopref::core
