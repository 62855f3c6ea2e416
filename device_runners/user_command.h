// A user's shell command that works on files of ours.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace coopref {

class UserCommand {
 public:
  struct Result {
    int status;
    std::string first_line;  // of what it printed
  };

  /// `placeholders`, such as "{out}", stand for paths.
  UserCommand(const std::string& text, const std::vector<std::string_view>& placeholders);

  bool names(std::string_view placeholder) const { return text_.find(placeholder) != text_.npos; }

  /// Takes a path for each placeholder. They reach the shell as arguments, never as text to parse.
  Result run(const std::vector<std::string>& paths) const;

 private:
  std::string text_, script_;
};

}  // namespace coopref
