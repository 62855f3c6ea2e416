// A user's shell command that works on files of ours.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace coopref {

/// The signal that an exit status tells of, as shells and reproc write it, or 0.
int signal_in(int status);
/// Whether only a person, a scheduler or a limit of the machine sends this signal.
bool is_from_outside(int signal);

class UserCommand {
 public:
  struct Result {
    int status;
    std::string output;  // both streams, in the order of writing; the middle is cut beyond 1 MiB
  };

  /// `placeholders`, such as "{out}", stand for paths.
  UserCommand(const std::string& text, const std::vector<std::string_view>& placeholders);

  bool names(std::string_view placeholder) const { return text_.find(placeholder) != text_.npos; }

  /// Takes a path for each placeholder. They reach the shell as arguments, never as text to parse.
  Result run(const std::vector<std::string>& paths) const;

  /// The programs, scripts and libraries that its words name, as far as they can be told.
  std::vector<std::string> code_files() const;

 private:
  std::string text_, script_;
};

}  // namespace coopref
