// The file through which all processes of a command report to `coopref emulate`. They append a
// line of JSON for a finding, and an empty line for a dispatch, so a crash loses nothing.
#pragma once

#include <fstream>
#include <set>
#include <vector>

#include "drivers/common/finding.h"
#include "emulator/support/json.h"

namespace coopref::drivers {

Json to_json(const Finding& finding);

class JournalWriter {
 public:
  explicit JournalWriter(const std::string& path);
  JournalWriter(const JournalWriter&) = delete;
  ~JournalWriter();

  void add(const Finding& finding) const;
  void add_dispatch() const { append("\n"); }

 private:
  void append(std::string_view line) const;

  std::string path_;
  int file_;
};

class JournalReader {
 public:
  /// Creates the file.
  explicit JournalReader(const std::string& path);

  /// Reads what has been added. Of findings with the same key, it keeps the first.
  void catch_up();

  std::uint64_t dispatches = 0;
  std::vector<Finding> findings;

 private:
  std::ifstream file_;
  std::string unfinished_;  // the start of a line
  std::set<decltype(Finding().key())> seen_;
};

}  // namespace coopref::drivers
