// The flags that choose a device, and how a command opens one.
#pragma once

#include "cli/command.h"
#include "conformance/jobs.h"
#include "conformance/target.h"

namespace coopref::cli {

struct DeviceArguments {
  std::optional<std::string> profile, compiler;
  std::string timeout = "30s";
  bool validate = false;

  void declare(Command& command);
  TargetOptions for_device(const std::string& device) const;
  /// For a case with no device to match: --profile, or else the case's own, or else `exact`.
  Profile profile_for(const CaseFile& file) const;
  /// Those that are not at their defaults, for a shell; each follows a space.
  std::string as_flags() const;
};

/// The flags that share out the work of `fuzz` and `suite`.
struct WorkArguments {
  std::uint32_t jobs = std::max(std::thread::hardware_concurrency(), 1U);
  std::string shard = "1/1";

  void declare(Command& command);
  std::uint32_t checked_jobs() const;
  Shard checked_shard() const;
};

/// Refuses a path that cannot become a folder now, rather than when there is something to save.
void require_folder(const std::filesystem::path& folder, std::string_view flag);

/// The API whose kernels are in the language that --source names.
Api parse_source(const std::string& language);

/// A time such as "90", "90s", "15m", "8h" or "7d", given to `flag`.
Device::Seconds parse_duration(const std::string& text, std::string_view flag);

/// The text as one word of a shell command.
std::string shell_word(const std::string& text);

}  // namespace coopref::cli
