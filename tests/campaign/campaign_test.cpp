// Campaigns on a device with a bug: what they keep, and how they resume and merge.
#include "conformance/campaign/campaign.h"

#include <algorithm>

#include "conformance/campaign/schedule.h"
#include "conformance/report/report.h"
#include "conformance/usable_forms.h"
#include "emulator/program/listing.h"
#include "emulator/program/walk.h"
#include "tests/support/errors.h"
#include "tests/support/scale.h"
#include "tests/support/scratch.h"

namespace coopref {
namespace {

TargetOptions faulty(const std::string& fault, const std::string& operation = "scale") {
  return {{FAULTY_WORKER, "lavapipe", fault, operation}, "none", Device::Seconds(60)};
}

Summary run(const CampaignOptions& options) {
  CampaignListener listener;
  return run_campaign(options, listener);
}

/// All that a summary says, apart from where it lies.
std::string text_of(const Summary& summary) {
  std::string text = fmt::format("{} cases\n", summary.cases);
  for (const Tally& tally : summary.tallies) {
    text += fmt::format("{} {}\n{}\n{}\n", tally.verdicts, tally.profile_cases, tally.features,
                        tally.pairs);
    for (const Group& group : tally.groups) {
      text += fmt::format("{} {}\n", group.name, group.count);
      for (const Example& example : group.examples) text += example.file_name + example.reduced;
    }
  }
  return text;
}

std::vector<CaseSource> shapers_for(const std::string& device,
                                    std::vector<KnownFinding> known = {}) {
  const Capabilities listed = load_profile(device).capabilities;
  return {{listed, Generator(listed, std::nullopt), std::move(known)}};
}

/// The indices of the first block whose cases hold the operation.
std::vector<std::uint64_t> indices_with(const std::string& operation) {
  const auto shapers = shapers_for("lavapipe");
  BlockSchedule schedule(shapers, 1, 0);
  std::vector<std::uint64_t> found;
  for (std::uint64_t index = 0; index < block_size; ++index) {
    if (holds(listing(schedule.next().generated.test), "= " + operation + "("))
      found.push_back(index);
  }
  return found;
}

TEST(Campaign, CountsEveryFindingAndKeepsAFewReducedOnes) {
  const Scratch scratch;
  const auto tripping = indices_with("scale");
  ASSERT_GT(tripping.size(), 2);
  const TargetOptions device = faulty("error-compile");
  const Summary summary =
      run({.targets = {device}, .count = tripping[2] + 1, .examples = 2, .out = scratch / "out"});
  const Tally& tally = summary.tallies.at(0);
  EXPECT_EQ(tally.count(Verdict::crash), 3);
  EXPECT_EQ(tally.count(Verdict::pass), summary.cases - 3);
  ASSERT_EQ(tally.groups.size(), 1);
  EXPECT_EQ(tally.groups[0].name, "crash in compile: scale");
  EXPECT_EQ(tally.groups[0].count, 3);
  ASSERT_EQ(tally.groups[0].examples.size(), 2);
  EXPECT_EQ(case_paths(scratch / "out").size(), 4);

  const std::string name = tally.groups[0].examples[0].file_name;
  const CaseFile found = load_case(scratch / "out" / name);
  EXPECT_LE(all_statements(found.test.program.body).size(), 3) << listing(found.test);
  EXPECT_FALSE(found.test == load_case(scratch / "out/unreduced" / name).test);
  EXPECT_EQ(Target(device).judge(found.test).verdict, Verdict::crash);
  EXPECT_EQ(Target(faulty("none")).judge(found.test).verdict, Verdict::pass);
}

/// The first group of a campaign that goes on until it has one.
Group first_group(const TargetOptions& device, const std::filesystem::path& out,
                  std::vector<KnownFinding> known = {}) {
  CampaignOptions options{.targets = {device}, .known = std::move(known), .count = 0, .out = out};
  for (Summary summary;; options.count += 10) {
    if (summary = run(options); !summary.tallies[0].groups.empty())
      return summary.tallies[0].groups[0];
  }
}

TEST(Campaign, AKnownFindingExcusesItselfAndNoOtherFault) {
  const Scratch scratch;
  EXPECT_FALSE(first_group(faulty("corrupt", "arithmetic"), scratch / "first").known);
  auto known = load_known({scratch / "first"});
  known.at(0).result.signature = {"op:arithmetic"};  // as a user would trim it
  EXPECT_TRUE(first_group(faulty("corrupt", "arithmetic"), scratch / "same", known).known);
  EXPECT_FALSE(first_group(faulty("corrupt", "mul-add"), scratch / "operation", known).known);
  EXPECT_FALSE(first_group(faulty("error-run", "arithmetic"), scratch / "verdict", known).known);
}

TEST(Campaign, GroupsCrashesByWhereTheyHappen) {
  const Scratch scratch;
  const Summary summary = run({.targets = {faulty("abort-compile")},
                               .count = indices_with("scale").at(2) + 1,
                               .reduce_time = {},
                               .examples = 1,
                               .out = scratch / "out"});
  const auto& groups = summary.tallies[0].groups;
  ASSERT_EQ(groups.size(), 1);
  EXPECT_TRUE(groups[0].name.starts_with("crash in compile: at faulty_worker+0x"));
  EXPECT_EQ(groups[0].count, 3);
  const CaseFile kept = load_case(scratch / "out" / groups[0].examples.at(0).file_name);
  EXPECT_TRUE(groups[0].name.ends_with(crash_site(kept.result->backtrace)));
  EXPECT_TRUE(holds(html_report({summary}), "<summary>Backtrace"));
}

TEST(Campaign, AnInvalidKernelIsCooprefsOwnFault) {
  const Scratch scratch;
  const Group group = first_group(faulty("invalid-compile"), scratch / "out");
  EXPECT_EQ(group.name, "coopref made an invalid kernel");
  EXPECT_EQ(group.verdict, Verdict::unsupported);
}

TEST(Campaign, AFailureThatDoesNotComeAgainIsFlaky) {
  const Scratch scratch;
  TargetOptions device = faulty("corrupt");
  device.worker.push_back(scratch / "struck");
  EXPECT_TRUE(holds(first_group(device, scratch / "out").name, "violation: flaky"));
}

TEST(Campaign, AWedgedDeviceStopsItAndTheCaseIsKeptButNotSentAgain) {
  const Scratch scratch;
  const auto tripping = indices_with("scale");
  CampaignOptions options{
      .targets = {faulty("wedge")}, .count = tripping[1], .out = scratch / "out"};
  options.targets[0].worker.push_back(scratch / "lost");
  EXPECT_THROW(run(options), DeviceWedged);
  EXPECT_EQ(CampaignState(state_paths({options.out}).at(0)).summary().cases, tripping[0] + 1);

  std::filesystem::remove(scratch / "lost");  // the reboot
  const Tally tally = run(options).tallies[0];
  EXPECT_EQ(tally.count(Verdict::pass), options.count - 1);
  EXPECT_EQ(tally.groups.at(0).name, "crash in run: the device did not recover");
  EXPECT_EQ(tally.groups[0].examples.at(0).index, tripping[0]);
}

TEST(Campaign, AmongSeveralJobsAWedgeIsBlamedOnlyOnACaseThatRepeatsItAlone) {
  const Scratch scratch;
  const auto tripping = indices_with("scale");
  CampaignOptions options{
      .targets = {faulty("wedge")}, .count = tripping[1], .jobs = 4, .out = scratch / "out"};
  options.targets[0].worker.push_back(scratch / "lost");
  EXPECT_TRUE(holds(message_of<Error>([&] { run(options); }), "one at a time"));
  std::filesystem::remove(scratch / "lost");
  EXPECT_THROW(run(options), DeviceWedged);
  std::filesystem::remove(scratch / "lost");
  const Tally tally = run(options).tallies[0];
  EXPECT_EQ(tally.count(Verdict::crash), 1);
  EXPECT_EQ(tally.groups.at(0).examples.at(0).index, tripping[0]);
}

TEST(Campaign, ACaseThatEndsTheMachineTwiceIsBlamedButNotOneThatIsOnlyKilled) {
  const Scratch scratch;
  CampaignOptions options{
      .targets = {faulty("none")}, .count = 1, .out = scratch / "out", .boot = "third"};
  const std::filesystem::path path = run(options).state;
  {
    CampaignState state(path, CampaignState(path).identity());
    for (const char* boot : {"first", "second"}) state.begin({2, 0}, boot);
    for (const char* boot : {"second", "third", "third", "third"}) state.begin({3, 0}, boot);
  }
  options.count = 5;
  const Tally tally = run(options).tallies[0];
  EXPECT_EQ(tally.count(Verdict::pass), 4);
  EXPECT_TRUE(holds(tally.groups.at(0).name, "the machine went down twice"));
  EXPECT_EQ(tally.groups[0].examples.at(0).index, 2);
}

TEST(Campaign, FourShardsMergedEqualOneRun) {
  if (scaled(10) < 10) GTEST_SKIP() << "too many cases for the sanitizers";
  const Scratch scratch;
  CampaignOptions options{.targets = {faulty("corrupt", "negate"), faulty("none")},
                          .input_sets = 2,
                          .count = 4 * block_size + 20,
                          .examples = 2,
                          .out = scratch / "whole"};
  const Summary whole = run(options);
  ASSERT_GT(whole.tallies[0].groups.at(0).count, 2);

  options.out = scratch / "shards";
  for (const std::uint64_t shard : {2, 0, 3, 1}) {
    options.shard = {shard, 4};
    EXPECT_EQ(run(options).cases, shard == 0 ? block_size + 20 : block_size);
  }
  // The second time, nothing is new.
  for (int time = 0; time < 2; ++time) {
    const auto merged = merge_campaigns(state_paths({options.out}), scratch / "merged", 2);
    ASSERT_EQ(merged.size(), 1);
    EXPECT_EQ(text_of(merged[0]), text_of(whole));
  }
  EXPECT_EQ(case_paths(scratch / "merged").size(), case_paths(scratch / "whole").size());
}

TEST(Campaign, HasOneWriterAndRefusesANewerFormat) {
  const Scratch scratch;
  const CampaignOptions options{.targets = {faulty("none")}, .count = 1, .out = scratch / "out"};
  const std::filesystem::path path = run(options).state;
  {
    const CampaignState writer(path, CampaignState(path).identity());
    EXPECT_TRUE(holds(message_of<Error>([&] { run(options); }), "another process is writing"));
  }
  Database(path, Database::Access::write).script("PRAGMA user_version = 3");
  EXPECT_TRUE(holds(message_of<InvalidInput>([&] { run(options); }), "its format is 3"));
}

TEST(Campaign, OfFormatOneIsReadAsItIsAndKeepsItsPairsWhenWritten) {
  const Scratch scratch;
  const std::filesystem::path path = scratch / "campaign-4187ca7f.db";
  std::filesystem::copy(COOPREF_TESTS_DIR "/released/1.0/campaign/campaign-4187ca7f.db", path);
  const auto format = [&] {
    return Database(path, Database::Access::read).number("PRAGMA user_version");
  };
  const Summary before = CampaignState(path).summary();
  ASSERT_FALSE(before.tallies[0].pairs.empty());
  EXPECT_EQ(format(), 1);
  const CampaignIdentity identity = CampaignState(path).identity();
  CampaignState state(path, identity);
  EXPECT_EQ(text_of(state.summary()), text_of(before));
  EXPECT_EQ(format(), 2);

  // Jobs finish in any order.
  for (const std::uint64_t index : {2000, 1000, 3000})
    state.finish({{index, 0}, Verdict::pass, true, {{"x:1", "x:2"}}}, {});
  EXPECT_TRUE(state.summary(1001).tallies[0].pairs.contains({"x:1", "x:2"}));
  EXPECT_FALSE(state.summary(1000).tallies[0].pairs.contains({"x:1", "x:2"}));
}

TEST(Report, KnowsEveryFeatureThatCasesHave) {
  const Profile profile = load_profile("sm90-vulkan");
  const Generator generator(profile.capabilities, profile);
  const Features possible = possible_features(usable_part(profile.capabilities));
  Features unknown;
  for (std::uint64_t index = 0; index < scaled(300); ++index) {
    std::ranges::set_difference(case_features(generator.generate(1, index), profile.capabilities),
                                possible, std::inserter(unknown, unknown.end()));
  }
  EXPECT_EQ(unknown, Features{});
}

TEST(Schedule, CoversMorePairsThanChanceDoes) {
  const auto shapers = shapers_for("sm90-vulkan");
  FeaturePairs steered, by_chance;
  const auto gain = [&](FeaturePairs& covered, const Case& test) {
    const auto pairs = covered.missing(statement_features(test, shapers[0].listed));
    covered.add(pairs);
    return pairs.size();
  };
  std::size_t with = 0, without = 0;
  BlockSchedule schedule(shapers, 1, 0);
  for (std::uint64_t index = 0; index < block_size; ++index) {
    with += gain(steered, schedule.next().generated.test);
    without += gain(by_chance, shapers[0].generator.generate(1, index));
  }
  EXPECT_GT(10 * with, 11 * without) << with << " against " << without;
}

/// The indices of the first three blocks whose cases have a statement with all these features.
std::vector<std::uint64_t> meeting(const Features& features, std::vector<KnownFinding> known) {
  const auto shapers = shapers_for("lavapipe", std::move(known));
  std::vector<std::uint64_t> found;
  for (std::uint64_t block = 0; block < 3; ++block) {
    BlockSchedule schedule(shapers, 1, block);
    for (std::uint64_t i = 0; i < block_size; ++i) {
      const ScheduledCase next = schedule.next();
      const auto has_all = [&](const Features& own) {
        return std::ranges::includes(own, features);
      };
      if (std::ranges::any_of(statement_features(next.generated.test, shapers[0].listed), has_all))
        found.push_back(next.index);
    }
  }
  return found;
}

TEST(Schedule, LeavesAKnownFindingToOneCaseIn128) {
  EXPECT_GT(meeting({"op:mul-add"}, {}).size(), 30);
  for (const std::uint64_t index :
       meeting({"op:mul-add"}, {{.result = {.signature = {"op:mul-add", "phase:run"}}}}))
    EXPECT_EQ(index % 128, 0);
  // An empty signature leaves no candidate safe; each index still gets one.
  EXPECT_EQ(meeting({}, {{.result = {.signature = {}}}}).size(), 3 * block_size);
}

TEST(Schedule, AvoidsOnlyTheStatementsOfAKnownFinding) {
  const KnownFinding known{.result = {.signature = {"op:scale", "type:f16"}},
                           .in_one_statement = true};
  EXPECT_TRUE(known.threatens({{"op:load"}, {"op:scale", "type:f16", "use:A"}}));
  EXPECT_FALSE(known.threatens({{"op:load", "type:f16"}, {"op:scale", "type:f32"}}));
  const KnownFinding spread{.result = known.result};
  EXPECT_TRUE(spread.threatens({{"op:load", "type:f16"}, {"op:scale", "type:f32"}}));
}

TEST(Report, KeepsTextFromDevicesAndFilesAsText) {
  const Scratch scratch;
  Summary summary = run({.targets = {faulty("corrupt")},
                         .count = indices_with("scale")[0] + 1,
                         .out = scratch / "out"});
  const std::string markup = "<script>\"'&\x01\xff";
  Tally& tally = summary.tallies[0];
  tally.device = {{}, markup, markup, markup};
  tally.features[markup + ":" + markup] = 1;
  Group& group = tally.groups.at(0);
  group.name = group.examples[0].detail = group.examples[0].file_name = markup;
  summary.state = markup;
  const std::string page = html_report({summary});
  EXPECT_FALSE(holds(page, "<script"));
  EXPECT_TRUE(holds(page, "<h2>&#60;script&#62;&#34;&#39;&#38;\uFFFD\uFFFD</h2>"));
  EXPECT_TRUE(holds(page, "<svg"));
  EXPECT_TRUE(holds(page, "= scale("));
}

}  // namespace
}  // namespace coopref
