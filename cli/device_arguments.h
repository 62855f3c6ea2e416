// The flags that choose a device, and how a command opens one.
#pragma once

#include "cli/command.h"
#include "conformance/target.h"

namespace coopref::cli {

struct DeviceArguments {
  std::optional<std::string> profile, compiler;
  std::string timeout = "30s";
  bool validate = false;

  void declare(Command& command);
  TargetOptions for_device(const std::string& device) const;
};

/// A time such as "90", "90s", "15m", "8h" or "7d", given to `flag`.
Device::Seconds parse_duration(const std::string& text, std::string_view flag);

/// The text as one word of a shell command.
std::string shell_word(const std::string& text);

}  // namespace coopref::cli
