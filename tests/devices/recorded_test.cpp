// What real devices gave for generated cases. This needs no device.
#include <map>

#include <gtest/gtest.h>

#include "conformance/known.h"
#include "tests/support/scale.h"

namespace coopref {
namespace {

Judgement replay(const CaseFile& file) {
  static std::map<std::string, std::optional<Profile>> profiles;
  std::optional<Profile>& profile = profiles[file.result->profile];
  if (!profile) profile = profile_of(*file.result);
  return compare(file.test, expect(file.test, profile), file.result->outputs);
}

TEST(Hopper, TheEmulatorGivesTheRecordedOutputs) {
  const auto paths = case_paths(COOPREF_HOPPER_DIR);
  ASSERT_GE(paths.size(), 300);
  for (std::size_t i = 0; i < paths.size(); i += 10 / scaled(10)) {
    const Judgement judgement = replay(load_case(paths[i]));
    EXPECT_EQ(judgement.verdict, Verdict::pass) << paths[i] << ": " << judgement.detail;
  }
}

// A loaded NaN with this payload would become an infinity.
TEST(Hopper, AComputedNanStaysOneInBf16) {
  const Judgement judgement =
      replay(load_case(COOPREF_TESTS_DIR "/recordings/negated-nan-to-bf16.json"));
  EXPECT_EQ(judgement.verdict, Verdict::pass) << judgement.detail;
}

TEST(KnownFindings, StillDifferFromTheEmulatorAndHaveTheirSignatures) {
  const auto paths = case_paths(COOPREF_TESTS_DIR "/known");
  ASSERT_FALSE(paths.empty());
  for (const auto& path : paths) {
    SCOPED_TRACE(path);
    const CaseFile file = load_case(path);
    EXPECT_FALSE(file.note.empty());
    ASSERT_TRUE(file.result->kind);
    EXPECT_EQ(file.result->kind == FindingKind::slow, file.result->verdict == Verdict::timeout);
    EXPECT_EQ(file.result->kind == FindingKind::slow, file.result->clause.empty());
    const Features features =
        case_features(file.test, load_profile(file.result->profile).capabilities);
    for (const std::string& feature : file.result->signature)
      EXPECT_TRUE(features.contains(feature) || feature.starts_with("phase:")) << feature;
    if (file.result->outputs.empty()) continue;
    EXPECT_EQ(replay(file).verdict, file.result->verdict);
  }
}

TEST(KnownFindings, AMisspeltFeatureIsNamedWithTheNearest) {
  for (const KnownFinding& known : load_known({COOPREF_TESTS_DIR "/known"}))
    EXPECT_TRUE(misspelt_features(known).empty()) << known.name;
  const auto complaints = misspelt_features(
      {"mine", {.signature = {"op:load-tensor", "clamp:repeat_mirored", "tile:7x7x7"}}});
  ASSERT_EQ(complaints.size(), 1);
  EXPECT_TRUE(
      complaints[0].ends_with(R"("clamp:repeat_mirored"; the nearest is "clamp:repeat-mirrored")"))
      << complaints[0];
}

}  // namespace
}  // namespace coopref
