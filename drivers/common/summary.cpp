#include "drivers/common/summary.h"

#include <algorithm>
#include <set>

#include "drivers/common/suppressions.h"
#include "emulator/support/counted.h"

namespace coopref::drivers {
namespace {

std::size_t count_of(std::span<const Finding> findings, Severity severity) {
  return std::ranges::count(findings, severity, &Finding::severity);
}

std::size_t count_breaches(std::span<const Finding> findings) {
  return count_of(findings, Severity::fatal) + count_of(findings, Severity::breach);
}

}  // namespace

std::optional<int> exit_code_for(std::span<const Finding> findings, bool strict) {
  if (count_breaches(findings) > 0 || (strict && count_of(findings, Severity::warning) > 0))
    return 3;
  if (count_of(findings, Severity::unsupported) > 0) return 4;
  return std::nullopt;
}

std::string summarize(std::span<const Finding> findings, std::uint64_t dispatches) {
  std::string text =
      fmt::format("coopref: {}, {}, {}", counted(dispatches, "dispatch", "dispatches"),
                  counted(count_breaches(findings), "breach", "breaches"),
                  counted(count_of(findings, Severity::warning), "warning", "warnings"));
  if (const std::size_t count = count_of(findings, Severity::unsupported))
    text += fmt::format(", {} unsupported", count);
  std::set<std::string> lines;
  for (const Finding& finding : findings) {
    if (can_be_suppressed(finding.severity)) lines.insert(Suppressions::line_for(finding));
  }
  if (lines.empty()) return text + '\n';
  return fmt::format("{}\nTo accept one, put its line in the file of --suppressions:\n{}\n", text,
                     fmt::join(lines, "\n"));
}

}  // namespace coopref::drivers
