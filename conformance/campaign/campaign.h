// Many generated cases on some devices: judged, and where they fail, reduced, grouped and saved.
#pragma once

#include "conformance/campaign/state.h"
#include "conformance/jobs.h"
#include "conformance/known.h"
#include "conformance/target.h"
#include "conformance/toolchains.h"

namespace coopref {

struct CampaignOptions {
  // These make the campaign what it is.
  std::vector<TargetOptions> targets;  // they take turns to shape a case, and all run it
  std::uint64_t seed = 1;
  std::uint32_t input_sets = 1;  // for each program
  ToolchainChoice tools;
  std::vector<KnownFinding> known;
  std::string worker_flags;  // whatever else changes how a device acts

  // These may differ between its shards, and when it resumes.
  std::vector<std::string> flags;  // for `run`; the state keeps the first that it gets
  std::uint64_t count = 100;
  std::optional<Device::Seconds> time;  // after which no case starts; earlier runs count
  Shard shard;
  std::uint32_t jobs = 1;
  Device::Seconds reduce_time{60};  // for each finding
  std::uint64_t examples = 3;       // that a group keeps
  std::filesystem::path out;
  std::optional<std::filesystem::path> record;  // every case that ran goes here, with its outputs
  std::string boot;                             // differs each time that the machine starts
};

struct Progress {
  std::uint64_t planned = 0;  // the cases of this shard
  std::uint64_t earlier = 0;  // those that earlier runs finished
  Device::Seconds earlier_time{};
  // Of this run alone.
  std::uint64_t cases = 0, findings = 0;
  Device::Seconds elapsed{};
  // Summed over jobs. The first counts each from the start until it has no case left.
  Device::Seconds job_time{}, compiling{}, reducing{};
};

/// Its calls never overlap.
class CampaignListener {
 public:
  virtual ~CampaignListener() = default;
  virtual void opened(const Target&) {}
  virtual void started(const std::filesystem::path& /*state*/, const Progress&) {}
  virtual void progressed(const Progress&) {}
  /// The first finding of a group.
  virtual void found(const TestedDevice&, const Finding&) {}
};

/// Runs the cases that the state in `out` does not hold yet, and returns all that it then holds.
Summary run_campaign(const CampaignOptions& options, CampaignListener& listener);

/// Gathers the parts of each campaign into one state in the folder `out`.
std::vector<Summary> merge_campaigns(const std::vector<std::filesystem::path>& states,
                                     const std::filesystem::path& out, std::uint64_t examples);

}  // namespace coopref
