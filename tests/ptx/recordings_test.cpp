// Launches that were recorded on a Hopper GPU give its bytes. tests/recordings/README.md has them.
#include <gmock/gmock.h>

#include "tests/ptx/job.h"

namespace coopref::ptx {
namespace {

/// Gives the number of jobs.
std::size_t expect_recorded_bytes(const char* kind, bool checks) {
  std::size_t count = 0;
  for (const std::filesystem::path& folder :
       std::filesystem::directory_iterator(recorded_jobs / kind)) {
    const std::string name = folder.filename();
    SCOPED_TRACE(name);
    ++count;
    const Replay replayed = replay(folder, {.checks = checks, .threads = checks ? 1U : 2U});
    const bool is_noted =
        std::ranges::count(replayed.findings.caveats, simt::Inexactness::approximation,
                           &std::pair<simt::Site, simt::Inexactness>::second) > 0;
    EXPECT_EQ(is_noted, name == "rsqrt.approx.f64");
    if (!is_noted) {
      EXPECT_EQ(difference(folder, replayed), "");
    }
    EXPECT_FALSE(replayed.findings.fatal) << replayed.findings.fatal->what();
    for (const simt::Report& report : replayed.findings.reports) {
      const bool divides_by_zero = (name.starts_with("div.") || name.starts_with("rem.")) &&
                                   report.rule == Rule::uninitialized;
      EXPECT_TRUE(warns(report.rule) || divides_by_zero) << report.message;
    }
  }
  return count;
}

TEST(PtxRecordings, TritonKernels) {
  EXPECT_EQ(expect_recorded_bytes("triton", true), 7);
  EXPECT_EQ(expect_recorded_bytes("triton", false), 7);
}

TEST(PtxRecordings, SingleInstructions) { EXPECT_EQ(expect_recorded_bytes("scalar", true), 482); }

TEST(PtxRecordings, FragmentsOfWmma) { EXPECT_EQ(expect_recorded_bytes("wmma", true), 94); }

TEST(PtxRecordings, CornersOfTma) { EXPECT_EQ(expect_recorded_bytes("tma", true), 25); }

TEST(PtxRecordings, DescriptorsOffTheSwizzlesPattern) {
  EXPECT_EQ(expect_recorded_bytes("wgmma", true), 15);
}

}  // namespace
}  // namespace coopref::ptx
