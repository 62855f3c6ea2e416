#include "device_runners/user_command.h"

#include <cstdlib>

#include <fmt/format.h>
#include <reproc++/run.hpp>

#include "coopref/error.h"
#include "emulator/support/files.h"

namespace coopref {

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::temp_directory_path() / "coopref-XXXXXX") {
  if (!mkdtemp(path_.data())) throw Error("cannot make the folder " + path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void write_words(const std::filesystem::path& path, std::span<const std::uint32_t> words) {
  write_file(path, {reinterpret_cast<const char*>(words.data()), words.size_bytes()});
}

UserCommand::UserCommand(const std::string& text, const std::vector<std::string_view>& placeholders)
    : text_(text), script_(text) {
  for (int number = 1; const std::string_view name : placeholders) {
    const std::string argument = fmt::format(R"("${}")", number++);
    for (std::size_t at = 0; (at = script_.find(name, at)) != script_.npos;)
      script_.replace(at, name.size(), argument);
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
