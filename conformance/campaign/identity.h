// What tells campaigns apart, and the names of their files. Many can share a folder.
#pragma once

#include "conformance/campaign/campaign.h"
#include "conformance/campaign/schedule.h"

namespace coopref {

/// Shards on other machines, and on other devices of the same model and driver, get the same key.
CampaignIdentity identify(const CampaignOptions& options, std::span<const Target> targets,
                          std::span<const CaseSource> shapers);

/// The files that the key counts by their contents. Once one is rebuilt, a verdict would belong to
/// another campaign, or to a compiler that is half written.
class DriverFiles {
 public:
  DriverFiles() = default;
  explicit DriverFiles(std::span<const Target> targets);

  /// Throws MachineFailure.
  void require_unchanged() const;

 private:
  std::map<std::string, std::filesystem::file_time_type> written_;
};

std::string state_name(const CampaignIdentity& identity, const Shard& shard);
std::string example_name(const CampaignIdentity& identity, RunId run);

}  // namespace coopref
