// A device under test, with the profile that it is judged by.
#pragma once

#include "conformance/case_file.h"

namespace coopref {

struct TargetOptions {
  std::vector<std::string> worker;     // the command that serves the device
  std::optional<std::string> profile;  // "none" for portable cases alone; else matched by name
  Device::Seconds timeout{30};
};

struct DeviceOptions;
/// Throws InvalidInput for options that do not go together.
TargetOptions target_options(const DeviceOptions& given);

/// A case crashed or hung the device, and a case that cannot fail then failed too.
class DeviceWedged : public Error {
 public:
  DeviceWedged(const std::string& message, Case last, Judgement loss)
      : Error(message), test(std::move(last)), judgement(std::move(loss)) {}

  Case test;
  Judgement judgement;
};

/// Throws MachineFailure if the device crashes or hangs on a case that has next to nothing in it.
void require_health(Device& device);

class Target {
 public:
  explicit Target(const TargetOptions& options);

  Device& device() { return device_; }
  const DeviceInfo& info() const { return device_.info(); }
  const std::optional<Profile>& profile() const { return profile_; }
  std::string profile_name() const { return profile_ ? profile_->name : ""; }
  /// One line that says which device this is.
  std::string description() const;
  Device::Seconds compile_time() const { return device_.compile_time(); }

  /// As coopref::judge. Throws DeviceWedged, and what require_health does.
  Judgement judge(Case& test, std::span<const Buffers> further_inputs);
  Judgement judge(Case test) { return judge(test, {}); }

  RecordedResult record(const Case& test, const Judgement& judgement) const;

 private:
  void require_recovery(const Case& cause, const Judgement& loss);

  Device device_;
  std::optional<Profile> profile_;
  bool has_worked_ = false;
};

}  // namespace coopref
