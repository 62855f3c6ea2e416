#include "conformance/suite/expectations.h"

#include <algorithm>
#include <regex>
#include <sstream>

#include "emulator/support/files.h"

namespace coopref {
namespace {

std::string trimmed(const std::string& text) {
  constexpr const char* space = " \t\r";
  const std::size_t first = text.find_first_not_of(space);
  return first == text.npos ? "" : text.substr(first, text.find_last_not_of(space) + 1 - first);
}

}  // namespace

Status status_of(Verdict verdict, bool strict) {
  using enum Status;
  return std::array{
      pass, fail, strict ? fail : warn, crash, timeout, skip}[static_cast<int>(verdict)];
}

std::vector<ListedLine> read_list(const std::filesystem::path& path) {
  std::vector<ListedLine> lines;
  std::string all = read_text(path);
  // With CR alone, a first line of comment would hide the whole file.
  if (all.find('\n') == all.npos) std::ranges::replace(all, '\r', '\n');
  std::istringstream text(all);
  int number = 0;
  for (std::string line; std::getline(text, line);) {
    ++number;
    line = trimmed(line.substr(0, line.find('#')));
    if (!line.empty()) lines.push_back({line, fmt::format("{}:{}", path.string(), number)});
  }
  return lines;
}

struct NamePatterns::Compiled : std::vector<std::regex> {};

NamePatterns::NamePatterns(const std::vector<std::string>& paths) {
  constexpr std::size_t max_length = 1000;  // std::regex recurses on a pattern
  Compiled all;
  for (const std::string& path : paths) {
    for (const auto& [text, place] : read_list(path)) {
      if (text.size() > max_length)
        throw InvalidInput(fmt::format("{}: it is longer than {} characters", place, max_length));
      try {
        all.emplace_back(text, std::regex::nosubs);
      } catch (const std::regex_error& error) {
        throw InvalidInput(
            fmt::format("{}: {:?} is no regular expression: {}", place, text, error.what()));
      }
    }
  }
  compiled_ = std::make_shared<Compiled>(std::move(all));
}

bool NamePatterns::match(const std::string& name) const {
  return std::ranges::any_of(
      *compiled_, [&](const std::regex& pattern) { return std::regex_search(name, pattern); });
}

std::map<std::string, Status> read_baseline(const std::vector<std::string>& paths) {
  std::map<std::string, Status> baseline;
  for (const std::string& path : paths) {
    for (const auto& [text, place] : read_list(path)) {
      // deqp-runner's results have a third column, of seconds.
      std::istringstream columns(text);
      std::string name, word;
      std::getline(std::getline(columns, name, ','), word, ',');
      try {
        if (word.empty()) throw InvalidInput("no status follows a comma");
        const auto status = parse_name<Status>(trimmed(word));
        if (status == Status::expected_fail || status == Status::known_flake ||
            status > Status::timeout)
          throw InvalidInput(fmt::format("{} does not say what to expect", status));
        if (baseline.try_emplace(trimmed(name), status).first->second != status)
          throw InvalidInput("an earlier line gives this test another status");
      } catch (const InvalidInput& error) {
        throw InvalidInput(fmt::format("{}: {}; a line is `name,Fail`", place, error.what()));
      }
    }
  }
  return baseline;
}

Status Expectations::weigh(const std::string& name, Status status) const {
  const auto found = baseline.find(name);
  const Status expected = found == baseline.end() ? Status::pass : found->second;
  const bool should_fail = expected >= Status::fail && expected <= Status::timeout;
  if (should_fail && status == expected) return Status::expected_fail;
  if (should_fail && (status == Status::pass || status == Status::warn))
    status = Status::unexpected_pass;
  return fails(status) && flakes.match(name) ? Status::known_flake : status;
}

}  // namespace coopref
