// Devices that give wrong answers, die or hang: each gets its verdict and costs one case.
#include <fstream>

#include "conformance/target.h"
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
  for (const char* fault : {"hang-run", "crash-run"}) {
    const Scratch scratch;
    TargetOptions options = faulty(fault);
    options.worker.push_back(scratch / "struck");
    EXPECT_EQ(Target(options).judge(tripping).verdict, Verdict::pass);
    EXPECT_TRUE(std::filesystem::exists(scratch / "struck"));
  }
}

TEST(FaultyDevice, TellsWhereItCrashed) {
  std::set<std::string> sites;
  for (const char* fault : {"abort-compile", "overflow-compile"}) {
    Target target(faulty(fault));
    const Judgement judgement = target.judge(tripping);
    EXPECT_EQ(judgement.verdict, Verdict::crash);
    const std::string site = crash_site(judgement.backtrace);
    EXPECT_TRUE(site.starts_with("faulty_worker+0x")) << site;
    // The next worker lies at other addresses.
    EXPECT_EQ(crash_site(target.judge(tripping).backtrace), site);
    EXPECT_EQ(holds(site, "stack overflow"), holds(fault, "overflow"));
    sites.insert(site);
  }
  EXPECT_EQ(sites.size(), 2);
}

TEST(CrashSite, LeavesOutTheRuntimeAndEndsAtGeneratedCode) {
  const Backtrace frames = parse_backtrace(
      "libc.so.6+0x1\tabort\nliba.so+0x2\t_Z1fi\nliba.so+0x3\t\nlibb.so+0x4\tg\nlibb.so+0x5\t\n");
  EXPECT_EQ(frames.at(1), "liba.so+0x2 f(int)");
  EXPECT_EQ(frames.at(3), "libb.so+0x4 g");
  EXPECT_EQ(crash_site(frames), "liba.so+0x2 from liba.so+0x3 from libb.so+0x4");
  EXPECT_EQ(crash_site({"(generated code)", "liba.so+0x2"}), "");
}

TEST(FaultyDevice, IsNotBlamedForASignalFromOutsideOrForAnInvalidKernel) {
  EXPECT_THROW(Target(faulty("terminated-run")).judge(tripping), MachineFailure);
  EXPECT_THROW(Target(faulty("invalid-compile")).judge(tripping), InvalidKernel);
}

TEST(FaultyDevice, ThatCannotRunAKnownGoodCaseGetsNoVerdict) {
  for (const std::string fault : {"wedge", "broken"}) {
    const Scratch scratch;
    TargetOptions options = faulty(fault);
    options.worker.push_back(scratch / "struck");
    if (fault == "wedge") std::ofstream(scratch / "struck").put('x');  // before any case
    EXPECT_TRUE(holds(message_of<MachineFailure>([&] { Target(options).judge(tripping); }),
                      "emulator does not work"));
  }
}

TEST(FaultyDevice, ThatVanishesDoesNotMakeCasesUnsupported) {
  const Scratch scratch;
  TargetOptions options = faulty("vanish");
  options.worker.push_back(scratch / "gone");
  EXPECT_TRUE(holds(message_of<Error>([&] { Target(options).judge(tripping); }),
                    "emulator did not open again: no such device"));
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

TEST(FaultyDevice, ThatFailsAKnownGoodCaseAfterALossIsWedged) {
  const Scratch scratch;
  TargetOptions options = faulty("wedge");
  options.worker.push_back(scratch / "lost");
  Target target(options);
  EXPECT_EQ(target.judge(harmless).verdict, Verdict::pass);
  EXPECT_TRUE(holds(message_of<DeviceWedged>([&] { target.judge(tripping); }),
                    "emulator is wedged: after a crash, a known-good case got a crash"));
}

TEST(FaultyDevice, GetsFurtherInputsWithoutCompilingAgain) {
  std::vector<Buffers> further;
  for (const std::uint8_t fill : {1, 2, 3}) further.push_back({Bytes(256, fill)});
  Case test = tripping;
  EXPECT_EQ(Target(faulty("corrupt-third-run")).judge(test, further).verdict, Verdict::violation);
  EXPECT_EQ(test.inputs, further[1]);
}

}  // namespace
}  // namespace coopref
