// The flags that choose a device, and how a command opens one.
#pragma once

#include "cli/command.h"
#include "cli/flag_values.h"
#include "conformance/target.h"

namespace coopref::cli {

struct DeviceArguments {
  std::optional<std::string> profile, compiler;
  std::string timeout = "30s";
  bool validate = false;

  /// For the commands that judge cases.
  void declare(Command& command);
  /// --timeout and --validate alone.
  void declare_running(Command& command);
  TargetOptions for_device(const std::string& device) const;
  /// For a case with no device to match: --profile, or else the case's own, or else `exact`.
  Profile profile_for(const CaseFile& file) const;
  /// Those that are not at their defaults, as a command's words.
  std::vector<std::string> as_flags() const;
  /// For a run with no device, on which all but --profile would have no effect.
  void refuse_running_flags() const;
};

/// Starts its worker, says which device that got, and checks that it works.
Device open_device(const TargetOptions& options);

}  // namespace coopref::cli
