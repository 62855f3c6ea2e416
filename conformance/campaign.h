// Many generated cases on some devices: judged, and where they fail, reduced and saved.
#pragma once

#include <array>

#include "conformance/target.h"

namespace coopref {

struct CampaignOptions {
  std::vector<TargetOptions> targets;  // they take turns to shape a case, and all run it
  std::uint64_t seed = 1;
  std::uint64_t count = 100;
  std::optional<Device::Seconds> time;  // after which no further case starts
  std::uint32_t jobs = 1;
  Device::Seconds reduce_time{60};  // for each finding
  std::filesystem::path out;
  std::optional<std::filesystem::path> record;  // every case that ran goes here, with its outputs
  std::vector<CaseFile> known;                  // reduced findings
};

struct Finding {
  std::size_t target;
  std::uint64_t index;
  Verdict verdict;
  std::string detail;
  std::filesystem::path path;
  bool known;
};

/// What one device has done.
struct Tally {
  DeviceInfo device;
  std::string profile;
  std::array<std::uint64_t, names(Verdict{}).size()> verdicts{};
  std::uint64_t profile_cases = 0;
  Coverage coverage;

  std::uint64_t count(Verdict verdict) const { return verdicts[static_cast<int>(verdict)]; }
  /// The cases that were sent to the device.
  std::uint64_t ran() const;
};

struct CampaignReport {
  std::uint64_t cases = 0;
  std::vector<Tally> tallies;  // by target
  std::vector<Finding> findings;
};

/// Its calls never overlap.
class CampaignListener {
 public:
  virtual ~CampaignListener() = default;
  virtual void opened(const Target&) {}
  virtual void progressed(const CampaignReport&) {}
  virtual void found(const Finding&) {}
};

CampaignReport run_campaign(const CampaignOptions& options, CampaignListener& listener);

}  // namespace coopref
