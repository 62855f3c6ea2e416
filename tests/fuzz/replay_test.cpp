// Inputs that have shown a fault of a reader, and what must come of each.
#include <map>
#include <optional>

#include <gmock/gmock.h>
#include <spirv-tools/libspirv.hpp>

#ifdef COOPREF_SANITIZE
#include <sanitizer/lsan_interface.h>
#endif

#include "emulator/support/files.h"
#include "tests/fuzz/readers.h"

namespace coopref::fuzz {
namespace {

const std::map<std::string, std::string> outcomes = {
    {"case/empty-invocations.json", "more than 100000 steps"},
    {"case/key-twice.json", "the key \"subgroup_size\" is given twice"},
    {"case/matrices-of-each-subgroup.json", "the matrices exceed"},
    {"case/shared-memory-of-each-workgroup.json", "more than 100000 steps"},
    {"npy/empty-and-huge.npy", "is too large"},
    {"npy/many-axes.npy", "over 64 axes"},
    {"profile/copies-in-lanes-and-components.json", "accepted"},
    {"profile/invocations-of-a-subgroup.json", "only workgroup scope takes"},
    {"profile/narrow-accumulator.json", "an accumulator of less than a byte"},
    {"profile/odd-subgroup-size.json", "3 is not a power of two"},
    {"profile/part-of-a-subgroup.json", "needs a part of a subgroup"},
    {"profile/saturating-floats.json", "only integers saturate"},
    {"profile/workgroup-below-a-subgroup.json", "is less than a subgroup"},
    {"ptx/constant-as-argument.ptx", "an argument is no .param of the caller"},
    {"spirv/call-that-gives-an-empty-structure.spvasm", "accepted"},
    {"spirv/decoder-without-parameters.spvasm", "invalid SPIR-V: "},
    {"spirv/many-empty-elements.spvasm", "accepted"},
    {"spirv/null-local-size.spvasm", "a local size that is not a list of constants"},
    {"spirv/structures-that-double.spvasm", "65536 parts"},
};

std::string try_assembly(std::string_view text) {
  std::vector<std::uint32_t> words;
  if (!spvtools::SpirvTools(SPV_ENV_VULKAN_1_3).Assemble(text.data(), text.size(), &words))
    return "it does not assemble";
  return try_spirv({reinterpret_cast<const char*>(words.data()), words.size() * sizeof words[0]});
}

TEST(Readers, GiveEachKeptInputItsOutcome) {
  const std::map<std::string, decltype(&try_npy)> readers = {{"npy", try_npy},
                                                             {"case", try_case},
                                                             {"profile", try_profile},
                                                             {"spirv", try_assembly},
                                                             {"ptx", try_ptx}};
  const std::filesystem::path inputs = COOPREF_TESTS_DIR "/fuzz/inputs";
  std::size_t count = 0;
  for (const auto& [folder, read] : readers) {
    for (const auto& entry : std::filesystem::directory_iterator(inputs / folder)) {
      const std::string name = entry.path().lexically_relative(inputs);
      ASSERT_TRUE(outcomes.contains(name)) << name;
#ifdef COOPREF_SANITIZE
      // SPIRV-Tools leaks its state when it throws, as it does on this one.
      std::optional<__lsan::ScopedDisabler> unchecked;
      if (name == "spirv/decoder-without-parameters.spvasm") unchecked.emplace();
#endif
      EXPECT_THAT(read(read_file(entry.path())), testing::HasSubstr(outcomes.at(name))) << name;
      ++count;
    }
  }
  EXPECT_EQ(count, outcomes.size());
}

// Otherwise the fuzzer would test nothing but refusals.
TEST(Readers, AcceptGoodInputs) {
  EXPECT_EQ(try_npy(read_file(COOPREF_TESTS_DIR "/recordings/lanes/f16_8x8_B.npy")), "accepted");
  EXPECT_EQ(try_case(read_file(COOPREF_TESTS_DIR "/program/doubling.json")), "accepted");
  EXPECT_EQ(try_profile(R"({"extends": "sm120"})"), "accepted");
  EXPECT_EQ(try_ptx(read_file(COOPREF_TESTS_DIR "/fuzz/features.ptx")), "accepted");
}

}  // namespace
}  // namespace coopref::fuzz
