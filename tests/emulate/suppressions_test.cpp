#include "drivers/common/suppressions.h"

#include <gmock/gmock.h>

#include "emulator/support/files.h"
#include "emulator/support/temporary_folder.h"

namespace coopref::drivers {
namespace {

Suppressions from_text(std::string_view text) {
  const TemporaryFolder folder;
  write_file(folder.file("a.supp"), text);
  return Suppressions({.suppressions = folder.file("a.supp")});
}

Finding race_at(std::string kernel, std::string place) {
  return {Severity::breach, "data-race", std::move(kernel), std::move(place)};
}

TEST(Suppressions, CoverOnlyTheirRuleKernelAndPlace) {
  const Suppressions known =
      from_text("\xEF\xBB\xBF# why\r\n\r\ndata-race\tsum_* a.comp:4 # so\r\n");
  EXPECT_TRUE(known.cover(race_at("sum_f16", "/src/a.comp:4")));
  EXPECT_FALSE(known.cover(race_at("sum_f16", "/src/a.comp:41")));
  EXPECT_FALSE(known.cover(race_at("sum_f16", "/src/data.comp:4")));
  EXPECT_FALSE(known.cover(race_at("row_sum_f16", "/src/a.comp:4")));
  EXPECT_FALSE(known.cover({Severity::breach, "uninitialized", "sum_f16", "a.comp:4"}));
  EXPECT_FALSE(known.cover({Severity::fatal, "data-race", "sum_f16", "a.comp:4"}));
  EXPECT_FALSE(known.cover("data-race", "sum_f16"));
  EXPECT_TRUE(from_text("data-race sum_*").cover("data-race", "sum_f16"));
}

TEST(Suppressions, ThePrintedLineCoversItsFindingWhateverTheNames) {
  for (const char* kernel : {"void f<int*>(char[4], int)", "#1", "a\\b", "", "two\nlines"}) {
    const Finding finding = race_at(kernel, "/my src/#a b.cu:3");
    EXPECT_TRUE(from_text(Suppressions::line_for(finding)).cover(finding)) << kernel;
  }
  EXPECT_FALSE(from_text(Suppressions::line_for(race_at("f*", ""))).cover(race_at("fg", "")));
}

TEST(Suppressions, TakeEitherLineOfAnInlinedAccessAndSuggestTheCallers) {
  Finding finding = race_at("gemm", "/src/gemm.cu:16"), other = finding;
  finding.inner_place = "/include/mma.hpp:91";
  other.inner_place = "/include/mma.hpp:120";
  EXPECT_EQ(Suppressions::line_for(finding), "data-race gemm gemm.cu:16");
  EXPECT_TRUE(from_text("data-race gemm gemm.cu:16").cover(finding));
  EXPECT_TRUE(from_text("data-race gemm mma.hpp:91").cover(finding));
  EXPECT_FALSE(from_text("data-race gemm mma.hpp:91").cover(other));
  EXPECT_NE(finding.key(), other.key());
}

TEST(Suppressions, ABadLineIsNamed) {
  for (const char* line : {"data-race", "data-races *", "deadlock *", "data-race a b c"}) {
    EXPECT_THAT([&] { from_text(std::string("# first\n") + line); },
                testing::ThrowsMessage<InvalidInput>(testing::HasSubstr("a.supp:2: ")))
        << line;
  }
}

}  // namespace
}  // namespace coopref::drivers
