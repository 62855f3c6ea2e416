// Stands for a program with a driver in it. Each argument is a dispatch that finds something, or
// the code to exit with.
#include <csignal>

#include "drivers/common/watch.h"

int main(int argc, char** argv) try {
  using namespace coopref;
  drivers::Session& session = drivers::Session::get();
  drivers::WatchedKernel kernel(session, "my kernel",
                                [](simt::Site site) { return fmt::format("/src/a.cu:{}", site); },
                                {Rule::same_value_race});
  for (const std::string_view word : std::span(argv + 1, argc - 1)) {
    if (word == "7") return 7;
    if (word == "killed") std::raise(SIGKILL);
    if (word == "unsupported") session.unsupported("images");
    simt::Findings findings;
    if (word == "breach") findings.reports = {{Rule::data_race, 12, 0, "data-race: both write"}};
    if (word == "warning")
      findings.reports = {{Rule::same_value_race, 20, 0, "same-value-race: both write 1"}};
    if (word == "fatal") findings.fatal.emplace(Rule::deadlock, "deadlock: all wait");

    drivers::WatchedDispatch dispatch(kernel);
    if (dispatch.capture) {
      const std::uint8_t bytes[] = {1, 2};
      dispatch.capture->arguments = {"--bind", "0=" + dispatch.capture->add_file("a.bin", bytes)};
    }
    if (!dispatch.finish(findings)) return 1;
  }
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 5;
}
