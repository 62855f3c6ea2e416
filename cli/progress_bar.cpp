#include "cli/progress_bar.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

namespace coopref::cli {

ProgressBar::ProgressBar() : terminal_(isatty(STDERR_FILENO)) {}

void ProgressBar::show(double done, const std::string& text) {
  using namespace std::chrono_literals;
  constexpr int width = 30;
  const auto now = Clock::now();
  if (now - last_ < (terminal_ ? 100ms : 30s)) return;
  last_ = now;
  done = std::min(done, 1.0);
  fmt::print(stderr, "{}[{:{}}] {:3.0f}%  {}{}", terminal_ ? "\r" : "",
             std::string(static_cast<int>(done * width), '#'), width, 100 * done, text,
             terminal_ ? "\x1b[K" : "\n");
  shown_ = terminal_;
}

void ProgressBar::clear() {
  if (std::exchange(shown_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace coopref::cli
