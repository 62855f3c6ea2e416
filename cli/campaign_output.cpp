#include "cli/campaign_output.h"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include "cli/device_arguments.h"
#include "emulator/support/json.h"

namespace coopref::cli {
namespace {

std::string_view how(const std::string& feature, const Tally& tally) {
  return is_lowered(feature, tally.device.id.api) ? "lowered" : "native";
}

Json verdicts_json(std::span<const Tally> tallies) {
  Json json;
  for (const Verdict verdict : all_of<Verdict>()) {
    std::uint64_t count = 0;
    for (const Tally& tally : tallies) count += tally.count(verdict);
    json[name_of(verdict)] = count;
  }
  return json;
}

Json tally_json(const Tally& tally) {
  Json features = Json::object();
  for (const auto& [feature, cases] : tally.coverage.cases)
    features[feature] = {{"cases", cases}, {"support", how(feature, tally)}};
  return {{"device", format_as(tally.device.id)},
          {"name", tally.device.name},
          {"driver", tally.device.driver},
          {"profile", tally.profile.empty() ? Json() : Json(tally.profile)},
          {"verdicts", verdicts_json({&tally, 1})},
          {"profile_cases", tally.profile_cases},
          {"features", features},
          {"feature_pairs", tally.coverage.pairs}};
}

}  // namespace

CampaignPrinter::CampaignPrinter(const CampaignOptions& options, std::string replay_flags,
                                 bool json)
    : options_(options),
      replay_flags_(std::move(replay_flags)),
      json_(json),
      terminal_(isatty(STDERR_FILENO)) {}

void CampaignPrinter::opened(const Target& target) {
  devices_.push_back(target.info().id);
  fmt::print(json_ ? stderr : stdout, "{}\n", target.description());
  std::fflush(stdout);
}

void CampaignPrinter::progressed(const CampaignReport& report) {
  using namespace std::chrono_literals;
  constexpr int width = 30;
  const auto now = Clock::now();
  if (now - last_shown_ < (terminal_ ? 100ms : 30s)) return;  // a log gets a line now and then
  last_shown_ = now;
  const Device::Seconds elapsed = now - start_;
  const auto cases = static_cast<double>(report.cases);
  const double done = std::min(std::max(cases / static_cast<double>(options_.count),
                                        options_.time ? elapsed / *options_.time : 0.0),
                               1.0);
  fmt::print(stderr, "{}[{:{}}] {:3.0f}%  {} cases, {:.0f}/s, {} findings{}", terminal_ ? "\r" : "",
             std::string(static_cast<int>(done * width), '#'), width, 100 * done, report.cases,
             cases / elapsed.count(), report.findings.size(), terminal_ ? "\x1b[K" : "\n");
  bar_shown_ = terminal_;
}

void CampaignPrinter::clear_bar() {
  if (std::exchange(bar_shown_, false)) fmt::print(stderr, "\r\x1b[K");
}

std::string CampaignPrinter::replay_command(const Finding& finding) const {
  return fmt::format("coopref run {} --device {}{}", shell_word(finding.path),
                     devices_[finding.target], replay_flags_);
}

void CampaignPrinter::found(const Finding& finding) {
  if (finding.known) return;
  clear_bar();
  fmt::print(json_ ? stderr : stdout, "{} on {}, case {}: {}\n  replay: {}\n", finding.verdict,
             devices_[finding.target], finding.index, finding.detail, replay_command(finding));
  std::fflush(stdout);
}

void CampaignPrinter::print_json(const CampaignReport& report) const {
  Json json = {{"seed", options_.seed},
               {"cases", report.cases},
               {"verdicts", verdicts_json(report.tallies)},
               {"findings", Json::array()},
               {"devices", Json::array()}};
  for (const Finding& finding : report.findings) {
    json["findings"].push_back({{"device", format_as(devices_[finding.target])},
                                {"index", finding.index},
                                {"verdict", name_of(finding.verdict)},
                                {"known", finding.known},
                                {"detail", finding.detail},
                                {"case", finding.path.string()},
                                {"replay", replay_command(finding)}});
  }
  for (const Tally& tally : report.tallies) json["devices"].push_back(tally_json(tally));
  fmt::print("{}", pretty_json(json));
}

void CampaignPrinter::summarize(const CampaignReport& report, bool with_coverage) {
  clear_bar();
  if (json_) return print_json(report);
  for (std::size_t target = 0; const Tally& tally : report.tallies) {
    std::vector<std::string> counts;
    for (const Verdict verdict : all_of<Verdict>()) {
      const auto known = std::ranges::count_if(report.findings, [&](const Finding& finding) {
        return finding.known && finding.target == target && finding.verdict == verdict;
      });
      if (verdict != Verdict::pass && tally.count(verdict) == 0) continue;
      counts.push_back(fmt::format("{} {}{}", tally.count(verdict), verdict,
                                   known ? fmt::format(" ({} known)", known) : ""));
    }
    fmt::print(
        "{}: {}\n  {} portable and {} profile cases covered {} features and {} pairs of them\n",
        tally.device.id, fmt::join(counts, ", "), tally.ran() - tally.profile_cases,
        tally.profile_cases, tally.coverage.cases.size(), tally.coverage.pairs.size());
    for (const auto& [feature, cases] : tally.coverage.cases) {
      if (with_coverage) fmt::print("  {:8}  {:7}  {}\n", cases, how(feature, tally), feature);
    }
    ++target;
  }
}

}  // namespace coopref::cli
