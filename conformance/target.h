// A device under test, with the profile that it is judged by.
#pragma once

#include "conformance/case_file.h"

namespace coopref {

struct TargetOptions {
  std::vector<std::string> worker;     // the command that serves the device
  std::optional<std::string> profile;  // "none" for portable cases alone; else matched by name
  Device::Seconds timeout{30};
};

class Target {
 public:
  explicit Target(const TargetOptions& options);

  const DeviceInfo& info() const { return device_.info(); }
  const std::optional<Profile>& profile() const { return profile_; }
  /// One line that says which device this is.
  std::string description() const;

  Judgement judge(const Case& test) { return coopref::judge(test, device_, profile_); }

  /// A smaller case with the same verdict, and the judgement of that one. It stops early at a case
  /// that is like a known finding, and no longer unless it is a timeout.
  std::pair<Case, Judgement> reduce(const Case& test, Judgement judgement, Device::Seconds budget,
                                    std::span<const CaseFile> known = {});

  RecordedResult record(const Case& test, const Judgement& judgement) const;

 private:
  Device device_;
  std::optional<Profile> profile_;
};

}  // namespace coopref
