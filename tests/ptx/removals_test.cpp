// Takes each wait, barrier and fence out of the recorded Triton kernels in turn. That must be
// reported, unless this file says why it is harmless.
#include <ranges>
#include <regex>

#include <gmock/gmock.h>

#include "emulator/support/files.h"
#include "tests/ptx/job.h"

namespace coopref::ptx {
namespace {

/// Lines of a kernel.ptx that it can do without.
struct Harmless {
  std::string job;
  std::vector<std::size_t> lines;
};

// clang-format off
const Harmless harmless[] = {
  // The copies join the next group instead, which is waited for no later than they are needed.
  {"attention", {153, 709}}, {"mma_sm80", {82}}, {"wgmma_e4m3", {112}}, {"wgmma_pipelined", {105}},
  // The copies before and after it fill different stages, which nothing has read yet.
  {"mma_sm80", {117}}, {"wgmma_e4m3", {161}}, {"wgmma_pipelined", {162}},
  // It keeps a copy from overwriting a stage that a wgmma reads. The block is one warpgroup, and each
  // warp has waited for that wgmma, which finishes for all four at once.
  {"attention", {684}}, {"wgmma_e4m3", {384}}, {"wgmma_pipelined", {391}},
  {"tma", {254, 285}}, {"tma_maps_made_on_device", {427, 461}},
  // The first warp's first thread alone acts on both sides of it, or a later barrier does its work.
  {"tma", {60, 65, 72, 77, 86, 95, 100, 109, 262, 270, 289, 293}},
  {"tma_maps_made_on_device", {111, 116, 168, 174, 226, 234, 239, 246, 254, 261, 270, 275, 283, 435, 443, 465, 469}},
  // The wait on the mbarrier that follows orders the tile.
  {"tma", {197}}, {"tma_maps_made_on_device", {370}},
  // Only the end of the kernel follows.
  {"tma", {345}}, {"tma_maps_made_on_device", {521}},
  // The group is empty, since no bulk copy has been issued yet.
  {"tma_maps_made_on_device", {108, 109, 165, 166, 223, 224}},
};
// clang-format on

/// The line without its wait, if it has one. A wait on an mbarrier then passes at once.
std::optional<std::string> without_wait(const std::string& line) {
  static const std::regex of_mbarrier(R"(mbarrier\.try_wait\S* +(\w+),)"),
      other(R"(\s(bar\.|fence\.|cp\.async\.(bulk\.)?(wait|commit)|wgmma\.(fence|wait|commit)))");
  std::smatch found;
  if (line.size() > 120 || line.find('.') == line.npos) return std::nullopt;
  if (std::regex_search(line, found, of_mbarrier))
    return fmt::format("mov.pred {}, 1;", found.str(1));
  return std::regex_search(line, other) ? std::optional("") : std::nullopt;
}

std::set<Rule> rules_broken(const std::filesystem::path& folder,
                            const std::vector<std::string>& lines) {
  const simt::Findings findings =
      replay(folder, {.text = fmt::format("{}", fmt::join(lines, "\n")), .first_block_only = true})
          .findings;
  std::set<Rule> rules;
  for (const simt::Report& report : findings.reports) rules.insert(report.rule);
  if (findings.fatal) rules.insert(findings.fatal->rule);
  return rules;
}

TEST(PtxRemovals, AreReportedOrHarmless) {
  std::size_t removals = 0;
  for (const std::filesystem::path& folder :
       std::filesystem::directory_iterator(recorded_jobs / "triton")) {
    std::vector<std::string> lines;
    const std::string text = read_file(folder / "kernel.ptx");
    for (const auto line : std::views::split(text, '\n'))
      lines.emplace_back(line.begin(), line.end());
    const std::set<Rule> before = rules_broken(folder, lines);
    std::set<std::size_t> unreported, expected;
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const std::optional<std::string> replacement = without_wait(lines[i]);
      if (!replacement) continue;
      const std::string kept = std::exchange(lines[i], *replacement);
      if (std::ranges::includes(before, rules_broken(folder, lines))) unreported.insert(i + 1);
      lines[i] = kept;
      ++removals;
    }
    for (const auto& [job, numbers] : harmless) {
      if (job == folder.filename()) expected.insert(numbers.begin(), numbers.end());
    }
    EXPECT_EQ(unreported, expected) << folder;
  }
  EXPECT_EQ(removals, 139);
}

}  // namespace
}  // namespace coopref::ptx
