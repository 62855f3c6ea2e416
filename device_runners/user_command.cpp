#include "device_runners/user_command.h"

#include <algorithm>

#include <fmt/format.h>
#include <reproc++/run.hpp>

#include "coopref/error.h"
#include "emulator/support/files.h"
#include "emulator/support/temporary_folder.h"

namespace coopref {

UserCommand::UserCommand(const std::string& text, const std::vector<std::string_view>& placeholders)
    : text_(text) {
  char quote = 0;  // that the text has opened; a parameter must expand to one word under each
  for (std::string_view rest = text; !rest.empty();) {
    const auto name =
        std::ranges::find_if(placeholders, [&](auto each) { return rest.starts_with(each); });
    if (name != placeholders.end()) {
      const std::string_view opening = quote == '"' ? "" : quote ? "'\"" : "\"";
      script_ += fmt::format("{}${{{}}}", opening, name - placeholders.begin() + 1);
      script_.append(opening.rbegin(), opening.rend());
      rest.remove_prefix(name->size());
      continue;
    }
    const char first = rest.front();
    const std::string_view next = rest.substr(0, first == '\\' && quote != '\'' ? 2 : 1);
    if (first == quote) {
      quote = 0;
    } else if (!quote && (first == '"' || first == '\'')) {
      quote = first;
    }
    script_ += next;
    rest.remove_prefix(next.size());
  }
}

UserCommand::Result UserCommand::run(const std::vector<std::string>& paths) const {
  const TemporaryFolder folder;
  const std::string log = folder.file("log");
  std::vector<std::string> arguments = {"sh", "-c", script_, "sh"};
  arguments.insert(arguments.end(), paths.begin(), paths.end());
  reproc::options options;
  options.redirect.in.type = reproc::redirect::discard;
  options.redirect.path = log.c_str();
  const auto [status, error] = reproc::run(arguments, options);
  if (error) throw Error(fmt::format("cannot run {:?}: {}", text_, error.message()));
  const std::string said = read_file(log);
  return {status, said.substr(0, said.find('\n'))};
}

}  // namespace coopref
