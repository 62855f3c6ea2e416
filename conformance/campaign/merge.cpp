#include "conformance/campaign/identity.h"

namespace coopref {

std::vector<Summary> merge_campaigns(const std::vector<std::filesystem::path>& states,
                                     const std::filesystem::path& out, std::uint64_t examples) {
  // Every part is opened once before anything is written, so a bad one changes nothing.
  std::map<std::string, std::vector<std::filesystem::path>> parts;
  for (const auto& path : states) parts[CampaignState(path).identity().key].push_back(path);

  std::vector<Summary> summaries;
  for (const auto& [key, paths] : parts) {
    const CampaignIdentity identity = CampaignState(paths.front()).identity();
    const std::filesystem::path target = out / state_name(identity, {});
    CampaignState whole(target, identity);
    whole.absorb(paths, examples);
    whole.restore_files();
    summaries.push_back(whole.summary());
  }
  return summaries;
}

}  // namespace coopref
