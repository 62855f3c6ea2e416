// What a report says of the failures of planted faults.
#include <algorithm>

#include <gmock/gmock.h>

#include "conformance/report/difference.h"
#include "conformance/suite/suite.h"
#include "tests/faults/faults.h"

namespace coopref::faults {
namespace {

std::vector<std::string> hints_for(const std::string& fault, const std::string& name) {
  static const auto tests = suite_for(device_profile().capabilities);
  const Case test =
      tests.at(std::ranges::find(tests, name, &SuiteTest::name) - tests.begin()).build();
  return find_difference(
             {test, "", "", RecordedResult{.outputs = FaultyEmulator({fault}).run(test)}})
      .value()
      .hints;
}

TEST(Hints, NameWhatTheFaultDid) {
  using testing::ElementsAre;
  const std::string plain = "load.subgroup_32.f32_16x16_acc.row_major";
  EXPECT_THAT(hints_for("transposed-load", "load.subgroup_32.f32_16x16_acc.column_major"),
              ElementsAre("matches if transposed"));
  EXPECT_THAT(hints_for("load-flushes-subnormals", plain),
              ElementsAre("matches if subnormals are flushed to zero"));
  EXPECT_THAT(hints_for("one-lanes-store-lost", plain),
              ElementsAre("the wrong elements were never written", "only column 15 differs"));
  EXPECT_THAT(
      hints_for("store-runs-past-its-first-line", "load.subgroup_32.u32_16x16_acc.row_major"),
      testing::Contains("1 byte differs where no matrix is stored"));
  EXPECT_THAT(hints_for("subtraction-reversed", "arithmetic.subgroup_32.f32_16x16_acc.subtract"),
              ElementsAre("only signs differ"));
}

TEST(Hints, AreNoneForAWrongSum) {
  EXPECT_THAT(
      hints_for("last-k-tile-dropped", "mul_add.subgroup_32.exact_s8_s8_s32_32x48x32.row_major"),
      testing::IsEmpty());
}

}  // namespace
}  // namespace coopref::faults
