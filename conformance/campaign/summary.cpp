#include "conformance/campaign/summary.h"

namespace coopref {

bool has_failure(const std::vector<Summary>& campaigns, bool strict) {
  bool failed = false;
  for (const Summary& campaign : campaigns) {
    for (const Tally& tally : campaign.tallies) {
      for (const Group& group : tally.groups) {
        if (group.verdict == Verdict::unsupported)
          throw Error(fmt::format("{}; please report it", group.name));
        failed = failed || (!group.known && fails(group.verdict, strict));
      }
    }
  }
  return failed;
}

void require_some_run(const Summary& campaign) {
  for (const Tally& tally : campaign.tallies) {
    if (tally.ran() == 0) throw Unsupported(fmt::format("no case ran on {}", tally.device.id));
  }
}

}  // namespace coopref
