// What a driver's CI expects of the suite, in the files that Mesa's deqp-runner reads.
#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "conformance/judge.h"

namespace coopref {

/// deqp-runner's words.
enum class Status : std::uint8_t {
  pass,
  warn,  // a deviation, without --strict
  skip,
  expected_fail,
  known_flake,
  flake,
  // These fail the run.
  fail,
  crash,
  timeout,
  unexpected_pass,
  missing,  // the run ended before its turn
};
constexpr auto names(Status) {
  return name_list("Pass", "Warn", "Skip", "ExpectedFail", "KnownFlake", "Flake", "Fail", "Crash",
                   "Timeout", "UnexpectedPass", "Missing");
}
constexpr bool fails(Status status) { return status >= Status::fail; }

/// What one run gives, before anything is expected of it.
Status status_of(Verdict verdict, bool strict);

/// The lines of a file, without comments, blank lines and the space around them.
struct ListedLine {
  std::string text, place;
};
std::vector<ListedLine> read_list(const std::filesystem::path& path);

/// A regular expression on each line, which may match any part of a name.
class NamePatterns {
 public:
  explicit NamePatterns(const std::vector<std::string>& paths = {});

  bool match(const std::string& name) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

/// Lines of `name,Status`.
std::map<std::string, Status> read_baseline(const std::vector<std::string>& paths);

struct Expectations {
  std::map<std::string, Status> baseline;
  NamePatterns flakes, skips;

  /// What a run's status means for this test.
  Status weigh(const std::string& name, Status status) const;
};

}  // namespace coopref
