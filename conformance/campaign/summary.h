// What a campaign has found, as its state tells it.
#pragma once

#include <array>
#include <filesystem>

#include "conformance/features.h"
#include "conformance/jobs.h"
#include "conformance/judge.h"

namespace coopref {

using VerdictCounts = std::array<std::uint64_t, names(Verdict{}).size()>;

struct TestedDevice {
  DeviceId id;
  std::string name, driver;
  std::string profile;  // empty if it had none
};

/// A failure whose case is kept.
struct Example {
  std::uint64_t index;
  std::string detail;
  std::string file_name;
  std::string reduced, unreduced;  // as case files
};

/// The failures that seem to come from one fault.
struct Group {
  std::string name;
  Verdict verdict;  // `unsupported` if coopref itself was at fault
  bool known;
  std::uint64_t count = 0;
  std::vector<Example> examples;  // by index
};

/// What one device has done.
struct Tally {
  TestedDevice device;
  VerdictCounts verdicts{};
  std::uint64_t profile_cases = 0;
  std::map<std::string, std::uint64_t> features;        // the cases that had each
  std::set<std::pair<std::string, std::string>> pairs;  // that met in one statement
  std::vector<Group> groups;                            // by name

  std::uint64_t count(Verdict verdict) const { return verdicts[static_cast<int>(verdict)]; }
  /// The cases that were sent to the device.
  std::uint64_t ran() const {
    std::uint64_t all = 0;
    for (const std::uint64_t each : verdicts) all += each;
    return all - count(Verdict::unsupported);
  }
};

struct Summary {
  std::filesystem::path state;  // its examples lie in the same folder
  std::uint64_t seed;
  std::uint64_t cases = 0;
  std::uint64_t end = 0;  // one more than the highest index
  std::vector<Tally> tallies;
  std::vector<std::string> flags;  // that make `run` judge as the campaign did
  std::set<Shard> shards;          // that have gone into it
};

/// Whether a group that is not known fails. Throws Error for a fault of coopref's own.
bool has_failure(const std::vector<Summary>& campaigns, bool strict);

/// Throws Unsupported if no case ran on one of its devices.
void require_some_run(const Summary& campaign);

}  // namespace coopref
