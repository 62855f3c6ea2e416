// Each approximate function on all 2^32 inputs, against an H100's checksums. `./dev all-inputs`
#include <gtest/gtest.h>

#include "emulator/profiles/profile.h"
#include "emulator/support/npy.h"

namespace coopref {
namespace {

class AllInputs : public testing::TestWithParam<Approximation> {};

TEST_P(AllInputs, GiveTheRecordedChecksums) {
  constexpr Bits binades = 512, binade_size = 1 << 23;
  const NpyArray sums = read_npy(COOPREF_FUNCTIONS_DIR "/sums.npy");
  const FunctionUnit& unit = *load_profile("sm90").function_unit;
  std::vector<Bits> values(4096);
  for (Bits binade = 0, input = 0; binade < binades; ++binade) {
    Bits sum = 0;
    while (input < (binade + 1) * binade_size) {
      for (Bits next = input; Bits& value : values) value = next++;
      unit.apply(GetParam(), values);
      for (const Bits value : values) sum += value * (2 * input++ + 1);
    }
    const std::size_t entry = fmt::underlying(GetParam()) * binades + binade;
    EXPECT_EQ(sum, read_bits(&sums.bytes.at(8 * entry), 8))
        << fmt::format("from {:#010x} on", binade * binade_size);
  }
}

INSTANTIATE_TEST_SUITE_P(Hopper, AllInputs, testing::ValuesIn(all_of<Approximation>()),
                         [](const auto& test) { return std::string(name_of(test.param)); });

}  // namespace
}  // namespace coopref
