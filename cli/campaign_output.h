// What `fuzz` prints: progress on standard error, findings and the summary on standard output.
#pragma once

#include "conformance/campaign.h"

namespace coopref::cli {

class CampaignPrinter : public CampaignListener {
 public:
  /// `replay_flags` end each command that replays a finding.
  CampaignPrinter(const CampaignOptions& options, std::string replay_flags, bool json);

  void opened(const Target& target) override;
  void progressed(const CampaignReport& report) override;
  void found(const Finding& finding) override;

  void summarize(const CampaignReport& report, bool with_coverage);

 private:
  using Clock = std::chrono::steady_clock;

  void clear_bar();
  std::string replay_command(const Finding& finding) const;
  void print_json(const CampaignReport& report) const;

  const CampaignOptions& options_;
  std::string replay_flags_;
  bool json_, terminal_, bar_shown_ = false;
  std::vector<DeviceId> devices_;
  Clock::time_point start_ = Clock::now(), last_shown_ = start_;
};

}  // namespace coopref::cli
