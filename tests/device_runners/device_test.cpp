// Devices that give wrong answers, die or hang: each gets its verdict and costs one case.
#include "conformance/campaign.h"
#include "conformance/generator/generator.h"
#include "emulator/program/listing.h"
#include "emulator/program/walk.h"
#include "tests/support/cases.h"
#include "tests/support/errors.h"
#include "tests/support/scratch.h"

namespace coopref {
namespace {

TargetOptions faulty(const std::string& fault, const std::string& operation = "negate") {
  // Only hangs wait for the limit.
  return {{FAULTY_WORKER, "lavapipe", fault, operation},
          "lavapipe",
          Device::Seconds(fault.starts_with("hang") ? 0.5 : 60)};
}

/// Stores a matrix of ones, or of their negations.
Case storing(Type type, bool negated, Bits one = 1) {
  Block body = {op::Fill{m0, expr::constant(type, one)}, store_rows(m0, a0, 8)};
  if (negated) body.insert(body.begin() + 1, op::Negate{m0, m0});
  return make_case({.subgroup_size = 8}, {{Storage::buffer, type, 1, 64}},
                   {{type, Scope::subgroup, 8, 8, Use::accumulator}}, body);
}

const Case tripping = storing(Type::s32, true), harmless = storing(Type::s32, false);

TEST(FaultyDevice, GetsItsVerdictAndTheNextCaseRuns) {
  using enum Verdict;
  const struct {
    std::string fault;
    Verdict verdict;
    std::string_view detail;
  } all[] = {
      {"corrupt", violation,
       "1 element differs; the first is s32 element 0 of a0 (byte 0): expected 0xffffffff (-1), "
       "got 0xfffffffe (-2)"},
      {"crash-compile", crash, "in the compile phase: the worker died: Killed"},
      {"crash-run", crash, "in the run phase: the worker died: Killed"},
      {"error-run", crash, "in the run phase: the device is lost"},
      {"hang-compile", timeout, "in the compile phase: no answer in 2 s"},
      {"hang-run", timeout, "in the run phase: no answer in 2 s"},
      {"refuse-compile", unsupported, "not on this device"},
  };
  for (const auto& [fault, verdict, detail] : all) {
    SCOPED_TRACE(fault);
    Target target(faulty(fault));
    const Judgement judgement = target.judge(tripping);
    EXPECT_EQ(judgement.verdict, verdict);
    EXPECT_EQ(judgement.detail, detail);
    EXPECT_EQ(target.judge(harmless).verdict, pass);
  }
}

TEST(FaultyDevice, DeviatesOnAProfileCase) {
  const Case subnormal = storing(Type::f16, true);
  EXPECT_EQ(Target(faulty("corrupt")).judge(subnormal).verdict, Verdict::deviation);
  TargetOptions unprofiled = faulty("corrupt");
  unprofiled.profile = "none";
  EXPECT_EQ(Target(unprofiled).judge(subnormal).verdict, Verdict::unsupported);
}

TEST(FaultyDevice, PassesIfTheRetryAnswers) {
  const Scratch scratch;
  TargetOptions options = faulty("hang-run");
  options.worker.push_back(scratch / "hung");
  EXPECT_EQ(Target(options).judge(tripping).verdict, Verdict::pass);
  EXPECT_TRUE(std::filesystem::exists(scratch / "hung"));
}

TEST(FaultyDevice, IsNeverSentWhatItDoesNotList) {
  Case unlisted = tripping;
  unlisted.launch.subgroup_size = 16;
  EXPECT_EQ(Target(faulty("crash-compile")).judge(unlisted).verdict, Verdict::unsupported);
}

TEST(FaultyDevice, ThatDoesNotOpenIsAnError) {
  const auto failure = [](const std::vector<std::string>& command) {
    return message_of<Error>([&] { const Device device(command, Device::Seconds(60)); });
  };
  EXPECT_EQ(failure({"false"}), "the device did not open: the worker exited with status 1");
  EXPECT_TRUE(holds(failure({FAULTY_WORKER "-that-is-missing"}), "cannot start"));
}

/// A campaign that ends with the first case to hold the faulty operation.
CampaignReport campaign(const TargetOptions& target, const std::filesystem::path& out,
                        std::vector<CaseFile> known = {}) {
  CampaignListener listener;
  CampaignOptions options{.targets = {target}, .count = 0, .out = out, .known = std::move(known)};
  const auto trips = [&](const Case& test) {
    return holds(listing(test), "= " + target.worker.back() + "(");
  };
  const Profile profile = load_profile("lavapipe");
  const Generator generator(profile.capabilities, profile);
  while (!trips(generator.generate(options.seed, options.count++))) {
  }
  return run_campaign(options, listener);
}

TEST(Campaign, ReducesAndSavesAFindingThatReplays) {
  const Scratch scratch;
  const TargetOptions device = faulty("error-compile");
  const CampaignReport report = campaign(device, scratch / "out");
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_EQ(report.tallies[0].count(Verdict::crash), 1);
  EXPECT_EQ(report.tallies[0].count(Verdict::pass), report.cases - 1);

  const std::filesystem::path path = report.findings[0].path;
  const CaseFile found = load_case(path);
  const Case unreduced = load_case(scratch / "out/unreduced" / path.filename()).test;
  EXPECT_LE(all_statements(found.test.program.body).size(), 4) << listing(found.test);
  EXPECT_FALSE(found.test == unreduced);
  EXPECT_EQ(found.result->verdict, Verdict::crash);
  EXPECT_EQ(Target(device).judge(found.test).verdict, Verdict::crash);
  EXPECT_EQ(Target(faulty("none")).judge(found.test).verdict, Verdict::pass);
}

TEST(Campaign, AKnownFindingExcusesItselfAndNoOtherFault) {
  const Scratch scratch;
  const auto first_finding = [&](const TargetOptions& device, std::vector<CaseFile> known = {}) {
    return campaign(device, scratch / "out", std::move(known)).findings.at(0);
  };
  const Finding finding = first_finding(faulty("corrupt"));
  const CaseFile known = load_case(finding.path);
  EXPECT_FALSE(finding.known);
  EXPECT_TRUE(first_finding(faulty("corrupt"), {known}).known);
  EXPECT_FALSE(first_finding(faulty("corrupt", "scale"), {known}).known);
  EXPECT_FALSE(first_finding(faulty("error-run"), {known}).known);
}

}  // namespace
}  // namespace coopref
