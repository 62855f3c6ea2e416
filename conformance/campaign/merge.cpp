#include "conformance/campaign/identity.h"

namespace coopref {

std::vector<Summary> merge_campaigns(const std::vector<std::filesystem::path>& states,
                                     const std::filesystem::path& out, std::uint64_t examples) {
  // Every part is opened once before anything is written, so a bad one changes nothing.
  std::map<std::string, std::vector<std::filesystem::path>> parts;
  std::map<std::string, CampaignIdentity> identities;
  for (const auto& path : states) {
    const CampaignIdentity identity = CampaignState(path).identity();
    parts[identity.key].push_back(path);
    identities.try_emplace(identity.key, identity);
  }

  std::vector<Summary> summaries;
  for (const auto& [key, paths] : parts) {
    const CampaignIdentity& identity = identities.at(key);
    const std::filesystem::path target = out / state_name(identity, {});
    CampaignState whole(target, identity);
    whole.absorb(paths, examples);
    whole.restore_files();
    summaries.push_back(whole.summary());
  }
  return summaries;
}

}  // namespace coopref
