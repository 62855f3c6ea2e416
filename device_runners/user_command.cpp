#include "device_runners/user_command.h"

#include <algorithm>
#include <csignal>
#include <sstream>

#include <reproc++/run.hpp>
#include <unistd.h>

#include "device_runners/runner.h"
#include "emulator/support/files.h"

namespace coopref {
namespace {

/// What a command prints. One that prints without end must not take all memory.
class Transcript {
 public:
  void add(std::string_view more) {
    text_ += more;
    if (text_.size() > 4 * half) cut();
  }

  std::string text() && {
    if (text_.size() > 2 * half) cut();
    if (dropped_ > 0) text_.insert(half, fmt::format("\n[{} bytes are left out]\n", dropped_));
    return text_.substr(0, text_.find_last_not_of(" \r\n") + 1);
  }

 private:
  static constexpr std::size_t half = mebibyte / 2;

  void cut() {
    dropped_ += text_.size() - 2 * half;
    text_.erase(half, text_.size() - 2 * half);
  }

  std::string text_;
  std::uint64_t dropped_ = 0;
};

/// Splits a command much as a shell does, and also at `=`, as in --plugin=pass.so. Of expansions it
/// knows only a leading ~/.
std::vector<std::string> words_of(std::string_view command) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (const char c : command) {
    if (quote ? c == quote : c == '"' || c == '\'') {
      quote = quote ? '\0' : c;
    } else if (!quote && std::string_view(" \t\n;&|()<>=").find(c) != command.npos) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  const char* home = std::getenv("HOME");
  for (std::string& word : words) {
    if (home && word.starts_with("~/")) word.replace(0, 1, home);
  }
  return words;
}

}  // namespace

int signal_in(int status) {
  constexpr int base = 128;
  return status > base && status < base + NSIG ? status - base : 0;
}

bool is_from_outside(int signal) {
  return std::ranges::count(std::array{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ},
                            signal) > 0;
}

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
  std::vector<std::string> arguments = {"sh", "-c", script_, "sh"};
  arguments.insert(arguments.end(), paths.begin(), paths.end());
  reproc::options options;
  options.redirect.in.type = reproc::redirect::discard;
  options.redirect.err.type = reproc::redirect::stdout_;
  Transcript said;
  const auto sink = [&](reproc::stream, const std::uint8_t* bytes, std::size_t size) {
    said.add({reinterpret_cast<const char*>(bytes), size});
    return std::error_code();
  };
  const auto [status, error] = reproc::run(arguments, options, sink, reproc::sink::null);
  if (error) throw MachineFailure(fmt::format("cannot run {:?}: {}", text_, error.message()));
  return {status, std::move(said).text()};
}

std::vector<std::string> UserCommand::code_files() const {
  // Other files are left out, since the command may write to them.
  constexpr auto suffixes = name_list(".sh", ".py", ".pl", ".js", ".jar", ".so");
  const auto is_file = [](const std::string& path, int rights) {
    std::error_code absent;
    return std::filesystem::is_regular_file(path, absent) && access(path.c_str(), rights) == 0;
  };
  const char* search_path = std::getenv("PATH");
  std::vector<std::string> files;
  for (const std::string& word : words_of(text_)) {
    const bool is_code =
        std::ranges::any_of(suffixes, [&](auto suffix) { return word.ends_with(suffix); });
    const bool is_path = word.find('/') != word.npos;
    if ((is_code && is_file(word, R_OK)) || (is_path && is_file(word, R_OK | X_OK))) {
      files.push_back(word);
      continue;
    }
    std::istringstream folders(search_path && !is_path ? search_path : "");
    for (std::string folder; std::getline(folders, folder, ':');) {
      const std::string program = std::filesystem::path(folder) / word;
      if (!is_file(program, R_OK | X_OK)) continue;
      files.push_back(program);
      break;
    }
  }
  return files;
}

}  // namespace coopref
