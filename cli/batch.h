// Work on many files, of which a bad one must not cost the others.
#pragma once

#include <filesystem>

#include "cli/command.h"

namespace coopref::cli {

/// Prints the error that is being handled, and gives its exit code. `file` is named if the message
/// does not name it.
ExitCode print_error(const std::filesystem::path& file = {});

class Batch {
 public:
  /// With one file, there is nothing to go on with, and its error ends the command.
  explicit Batch(std::size_t files) : is_single_(files == 1) {}

  /// Returns whether the work was done. An error that is the file's own is printed and noted, and
  /// one of the machine is thrown.
  bool attempt(const std::filesystem::path& file, const std::function<void()>& work);

  /// That of the first error, or else `otherwise`.
  ExitCode code(ExitCode otherwise) const { return first_error_.value_or(otherwise); }

 private:
  bool is_single_;
  std::optional<ExitCode> first_error_;
};

/// Lines after the first get the margin, as a compiler's output must under a finding's heading.
std::string with_margin(std::string_view text, std::string_view margin);

}  // namespace coopref::cli
