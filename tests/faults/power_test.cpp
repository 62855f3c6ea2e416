// How much the suite finds, how far findings shrink, and how well they group.
#include <algorithm>

#include <gtest/gtest.h>

#include "conformance/digest.h"
#include "conformance/generator/generator.h"
#include "conformance/reduction/reducer.h"
#include "conformance/suite/suite.h"
#include "emulator/program/listing.h"
#include "emulator/program/walk.h"
#include "tests/faults/faults.h"

namespace coopref::faults {
namespace {

const Capabilities& listed = device_profile().capabilities;

Reducer reducer_for(const FaultyEmulator& device, const std::optional<Profile>& profile,
                    const Case& test, const Judgement& judgement) {
  const auto judge = [&](const Case& candidate) {
    return device.judge(candidate, expect(candidate, profile));
  };
  return {{listed, profile, judge}, test, judgement, std::chrono::hours(1)};
}

std::ptrdiff_t matrix_operations(const Case& test) {
  return std::ranges::count_if(all_statements(test.program.body), [](const Statement* statement) {
    return !parts_of(*statement).matrices.empty();
  });
}

/// Version 2 answers for the faults in maintenance1, and version 1 for all others.
void expect_faults_caught(std::uint32_t version, std::size_t at_least) {
  std::map<std::string, FaultyEmulator> uncaught;
  for (const Fault& fault : all()) {
    if (fault.name.starts_with("ext-") == (version == 2))
      uncaught.emplace(fault.name, FaultyEmulator({std::string(fault.name)}));
  }
  ASSERT_GE(uncaught.size(), at_least);
  std::vector<SuiteTest> tests = suite_for(listed, version);
  // Mixed, so that most faults fall early.
  std::ranges::sort(tests, {},
                    [](const SuiteTest& test) { return digest(test.name) * 0x9e3779b97f4a7c15; });

  const std::optional<Profile> unknown;
  const FaultyEmulator sound({});
  for (auto test = tests.begin(); test != tests.end() && !uncaught.empty(); ++test) {
    const Case built = test->build();
    std::optional<Expectation> expected;
    try {
      expected = expect(built, unknown);
    } catch (const Unsupported&) {
      continue;
    }
    std::erase_if(uncaught, [&](const auto& entry) {
      const auto& [name, device] = entry;
      const Judgement judgement = device.judge(built, *expected);
      if (!fails(judgement.verdict, false)) return false;
      Reducer reducer = reducer_for(device, unknown, built, judgement);
      reducer.reduce(Depth::features);
      const Case& reduced = reducer.test();
      EXPECT_LE(matrix_operations(reduced), 8) << name << "\n" << listing(reduced);
      EXPECT_EQ(sound.judge(reduced, expect(reduced, unknown)).verdict, Verdict::pass) << name;
      testing::Test::RecordProperty(name, fmt::format("{}, {} operations, {}", test->name,
                                                      matrix_operations(reduced), reducer.group()));
      return true;
    });
  }
  for (const auto& [name, device] : uncaught) ADD_FAILURE() << "no test fails for " << name;
}

// A reduction that lets the matrix outgrow its slice would show a second fault of a real driver.
TEST(Reducer, LeadsIntoNoCornerOfTensorAddressing) {
  const Generator generator(listed, std::nullopt);
  const std::optional<Profile> unknown;
  const auto judge = [](const Case& candidate) {
    const bool loads = case_features(candidate, listed).contains("op:load-tensor");
    return Judgement{.verdict = loads ? Verdict::violation : Verdict::pass};
  };
  for (std::uint64_t index = 0, reduced = 0; reduced < 10; ++index) {
    const Case test = generator.generate(1, index);
    if (judge(test).verdict == Verdict::pass) continue;
    ++reduced;
    Reducer reducer({listed, unknown, judge}, test, judge(test), std::chrono::hours(1));
    reducer.reduce(Depth::features);
    const Features before = case_features(test, listed);
    for (const std::string& feature : case_features(reducer.test(), listed))
      EXPECT_TRUE(before.contains(feature) || !feature.starts_with("layout:")) << feature;
  }
}

TEST(Suite, CatchesEveryPlantedFaultOnAnUnknownDevice) { expect_faults_caught(1, 40); }
TEST(Suite, VersionTwoCatchesThoseInMaintenance1) { expect_faults_caught(2, 4); }

/// The groups of the first failures of a campaign, each with the faults that fail its reduced
/// cases.
std::map<std::string, std::set<std::string>> groups_of(const std::vector<std::string>& faults,
                                                       int failures) {
  const std::optional<Profile> profile = device_profile();
  const Generator generator(listed, profile);
  const FaultyEmulator device(faults);
  std::map<std::string, std::set<std::string>> groups;
  for (std::uint64_t index = 0; failures > 0; ++index) {
    const Case test = generator.generate(1, index);
    const Judgement judgement = device.judge(test, expect(test, profile));
    if (judgement.verdict == Verdict::pass) continue;
    --failures;
    Reducer reducer = reducer_for(device, profile, test, judgement);
    reducer.reduce(Depth::features);
    const Expectation expected = expect(reducer.test(), profile);
    std::set<std::string>& culprits = groups[reducer.group()];
    for (const std::string& fault : faults) {
      if (FaultyEmulator({fault}).judge(reducer.test(), expected).verdict != Verdict::pass)
        culprits.insert(fault);
    }
  }
  return groups;
}

void expect_few_pure_groups(const std::vector<std::string>& faults, int failures) {
  const auto groups = groups_of(faults, failures);
  std::set<std::string> seen;
  for (const auto& [name, culprits] : groups) {
    EXPECT_EQ(culprits.size(), 1) << name;
    seen.insert(culprits.begin(), culprits.end());
    testing::Test::RecordProperty(name, fmt::to_string(fmt::join(culprits, ", ")));
  }
  EXPECT_EQ(seen.size(), faults.size());
  EXPECT_LE(groups.size(), 2 * faults.size()) << fmt::to_string(groups);
}

TEST(Groups, AThousandFailuresOfThreeFaultsMakeAtMostSix) {
  expect_few_pure_groups({"transposed-load", "mirror-off-by-one", "last-k-tile-dropped"}, 1000);
}

TEST(Groups, FaultsOfOneOperationStayApart) {
  expect_few_pure_groups({"mirror-off-by-one", "clip-ignored", "inverse-permutation"}, 100);
}

}  // namespace
}  // namespace coopref::faults
