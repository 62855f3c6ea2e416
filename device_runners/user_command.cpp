#include "device_runners/user_command.h"

#include <fmt/format.h>
#include <reproc++/run.hpp>

#include "coopref/error.h"
#include "emulator/support/files.h"
#include "emulator/support/temporary_folder.h"

namespace coopref {

UserCommand::UserCommand(const std::string& text, const std::vector<std::string_view>& placeholders)
    : text_(text), script_(text) {
  for (int number = 1; const std::string_view name : placeholders) {
    const std::string argument = fmt::format(R"("${}")", number++);
    // Users quote a path out of habit, and the shell expands nothing between single quotes.
    for (const std::string& written :
         {fmt::format("'{}'", name), fmt::format(R"("{}")", name), std::string(name)}) {
      for (std::size_t at = 0; (at = script_.find(written, at)) != script_.npos;)
        script_.replace(at, written.size(), argument);
    }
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
