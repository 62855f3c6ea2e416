// Progress on standard error: a bar on a terminal, and now and then a line in a log.
#pragma once

#include <chrono>
#include <string>

namespace coopref::cli {

class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  /// `done` runs from 0 to 1.
  void show(double done, const std::string& text);
  /// Makes room for other output.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  bool terminal_, shown_ = false;
  Clock::time_point last_ = Clock::now();
};

}  // namespace coopref::cli
