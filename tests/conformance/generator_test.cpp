// What the generator promises of its cases, and how they shrink.
#include "conformance/generator/generator.h"

#include <gtest/gtest.h>
#include <rapidcheck/Gen.h>
#include <rapidcheck/Random.h>
#include <rapidcheck/shrinkable/Operations.h>

#include "conformance/case_file.h"
#include "conformance/digest.h"
#include "emulator/program/listing.h"
#include "emulator/program/support.h"
#include "emulator/program/validate.h"
#include "emulator/program/walk.h"
#include "tests/support/scale.h"
#include "tests/support/scratch.h"

namespace coopref {
namespace {

/// How many of the first cases are profile cases. All must be ones that a device can be judged on.
int count_profile_cases(const std::string& device, bool with_profile, int count) {
  const Profile own = load_profile(device);
  const auto profile = with_profile ? std::optional(own) : std::nullopt;
  const Generator generator(own.capabilities, profile);
  int found = 0;
  for (int index = 0; index < count; ++index) {
    const Case test = generator.generate(7, index);
    EXPECT_NO_THROW({
      validate(test);
      EXPECT_EQ(why_unsupported(test, own.capabilities).value_or(""), "");
      found +=
          !expect(test, profile).portability.portable;  // throws if undefined or without evidence
    }) << device
       << ", case " << index;
  }
  return found;
}

// Not an expected value but a promise: the shards of a campaign run on many machines. The sanitizer
// build checks it with a second compiler, which evaluates arguments in another order.
TEST(Generator, ASeedGivesTheSameCasesEverywhere) {
  std::string texts;
  for (const char* name : {"sm90", "sm90-vulkan", "exact"}) {
    const Profile profile = load_profile(name);
    const Generator generator(profile.capabilities, profile);
    for (int index = 0; index < 40; ++index) texts += case_text({generator.generate(3, index)});
  }
  EXPECT_EQ(fmt::format("version {}: {:016x}", generator_version, digest(texts)),
            "version 3: cafc642f7a99d906")
      << "if the change is meant, raise generator_version and write the new text here";
}

TEST(Generator, AThirdOfHoppersCasesAreProfileCases) {
  constexpr int count = std::max(scaled(600), 90);
  EXPECT_GE(3 * count_profile_cases("sm90", true, count), count);
  EXPECT_GE(3 * count_profile_cases("sm90-vulkan", true, count), count);
}

TEST(Generator, OtherProfilesGetBothClasses) {
  for (const char* profile : {"exact", "lavapipe"}) {
    const int found = count_profile_cases(profile, true, scaled(400));
    EXPECT_GT(found, 0);
    EXPECT_LT(found, scaled(400));
  }
}

TEST(Generator, WithoutAProfileAllCasesArePortable) {
  for (const char* device : {"exact", "sm90", "sm90-vulkan", "lavapipe"}) {
    EXPECT_EQ(count_profile_cases(device, false, scaled(150)), 0);
  }
}

template <class... Ops>
Features operation_names(const std::variant<Ops...>&) {
  return {fmt::format("op:{}", Ops::name)...};
}

TEST(Generator, ReachesEveryOperationRankClampModeScopeAndSubgroupSize) {
  for (const std::string device : {"exact", "sm90", "sm90-vulkan"}) {
    Features missing = operation_names(op::Any{});
    missing.insert({"scope:subgroup", "scope:workgroup"});
    if (device != "sm90-vulkan")
      std::erase_if(missing, [](const std::string& op) { return op.find("vector") != op.npos; });
    // Only a profile with lane layouts can say what these give.
    if (device == "exact") missing.erase("op:set-component");
    if (device == "exact") missing.insert({"size:8", "size:16", "size:32", "size:64"});
    if (device == "exact") {
      missing.insert({"extension:maintenance1", "convert:to-accumulator",
                      "convert:while-transposing", "fragment:coordinate"});
    }
    for (int rank = 1; rank <= 5; ++rank) {
      missing.insert({fmt::format("rank:{}", rank), fmt::format("view-rank:{}", rank)});
    }
    for (const ClampMode mode : all_of<ClampMode>()) missing.insert(fmt::format("clamp:{}", mode));
    for (const ReduceMask mask : all_of<ReduceMask>())
      missing.insert(fmt::format("reduce:{}", mask));

    const Profile profile = load_profile(device);
    const Generator generator(profile.capabilities, profile);
    for (int index = 0; index < 2000 && !missing.empty(); ++index) {
      const Case test = generator.generate(7, index);
      for (const auto& feature : case_features(test, profile.capabilities)) missing.erase(feature);
      missing.erase(fmt::format("size:{}", test.launch.subgroup_size));
    }
    EXPECT_EQ(fmt::to_string(fmt::join(missing, ", ")), "") << device;
  }
}

TEST(Generator, FurtherInputsDifferAndKeepACasePortable) {
  const Generator generator(load_profile("sm90").capabilities, std::nullopt);
  int differing = 0;
  for (int index = 0; index < scaled(200); ++index) {
    const GeneratedCase generated = generator.candidate(9, index, 1);
    for (const Buffers& inputs : generated.further_inputs(2)) {
      EXPECT_NO_THROW(expect({generated.test.program, generated.test.launch, inputs}, std::nullopt))
          << index;
      differing += inputs != generated.test.inputs;
    }
  }
  EXPECT_GT(differing, scaled(300));  // some programs only fill
}

TEST(Generator, CasesComeBackFromTheirFiles) {
  const Scratch scratch;
  const Profile profile = load_profile("sm90");
  const Generator generator(profile.capabilities, profile);
  for (int index = 0; index < scaled(200); ++index) {
    const Case test = generator.generate(8, index);
    save_case(scratch / "case.json", {test});
    ASSERT_TRUE(load_case(scratch / "case.json").test == test) << listing(test);
  }
}

TEST(Generator, ACounterexampleShrinksToASmallDefinedCase) {
  const Profile profile = load_profile("lavapipe");
  const Generator generator(profile.capabilities, profile);
  const auto length = [](const Case& test) { return all_statements(test.program.body).size(); };
  const auto multiplies = [&](const Case& test) {
    return case_features(test, profile.capabilities).contains("op:mul-add");
  };
  for (std::uint64_t seed = 0;; ++seed) {
    ASSERT_LT(seed, 1000);
    const rc::Shrinkable<Case> drawn = generator.cases()(rc::Random(seed));
    if (length(drawn.value()) < 10 || !multiplies(drawn.value())) continue;

    // This is the search that rapidcheck makes once a property has failed.
    const Case smallest = rc::shrinkable::findLocalMin(drawn, multiplies).first;
    // At most three loads, the multiply-add and a store.
    EXPECT_LE(smallest.program.body.size(), 5) << listing(smallest);
    EXPECT_EQ(smallest.launch.workgroups * smallest.launch.subgroups, 1);
    EXPECT_GE(expect(smallest, profile).portability.portable,
              expect(drawn.value(), profile).portability.portable);
    return;
  }
}

}  // namespace
}  // namespace coopref
