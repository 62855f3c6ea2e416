// Runs a command on the emulated GPU, as `coopref emulate` does.
#pragma once

#include <filesystem>
#include <span>

#include "drivers/common/journal.h"
#include "drivers/common/settings.h"

namespace coopref::drivers {

using Environment = std::map<std::string, std::string>;

/// The variables under which a program sees the profile's GPU and no other. One that is empty must
/// not be set. `prefix` holds coopref's bin/. Throws InvalidInput or Unsupported.
Environment environment_for(Settings settings, const std::filesystem::path& prefix);

struct Emulation {
  /// Prints each finding as it arrives, on its own standard error, which no test runner hides.
  Emulation(Settings settings, const std::filesystem::path& prefix,
            std::span<const std::string> command);

  Json to_json() const;

  std::string profile;
  std::vector<Finding> findings;
  std::uint64_t dispatches = 0;
  int command_code = 0;  // 128 and its number, for a signal
  int exit_code = 0;
};

}  // namespace coopref::drivers
