// What tells campaigns apart, and the names of their files. Many can share a folder.
#pragma once

#include "conformance/campaign/campaign.h"
#include "conformance/campaign/schedule.h"

namespace coopref {

/// Shards on other machines, and on other devices of the same model and driver, get the same key.
CampaignIdentity identify(const CampaignOptions& options, std::span<const Target> targets,
                          std::span<const Shaper> shapers);

std::string state_name(const CampaignIdentity& identity, const Shard& shard);
std::string example_name(const CampaignIdentity& identity, RunId run);

}  // namespace coopref
