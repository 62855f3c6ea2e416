#include <algorithm>
#include <cmath>
#include <ctime>
#include <map>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/bench/bench.h"

namespace coopref::bench {
namespace {

struct Entry {
  std::string_view heading;
  void (*run)();
};

std::map<std::string_view, Entry>& benchmarks() {
  static std::map<std::string_view, Entry> all;
  return all;
}

double now(Clock clock) {
  timespec time{};
  clock_gettime(clock == Clock::thread ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

int run_matching(std::string_view wanted) {
  bool found = false;
  for (const auto& [name, entry] : benchmarks()) {
    if (name.find(wanted) == name.npos) continue;
    fmt::print("{}{}: {}\n", found ? "\n" : "", name, entry.heading);
    found = true;
    entry.run();
  }
  if (found) return 0;
  fmt::print(stderr, "no benchmark's name holds {:?}; they are: {}\n", wanted,
             fmt::join(benchmarks() | std::views::keys, ", "));
  return 2;
}

}  // namespace

Benchmark::Benchmark(std::string_view name, std::string_view heading, void (*run)()) {
  benchmarks()[name] = {heading, run};
}

double best_time(const std::function<void()>& work, int runs, Clock clock) {
  double best = INFINITY;
  for (int run = 0; run < runs; ++run) {
    const double start = now(clock);
    work();
    best = std::min(best, now(clock) - start);
  }
  return best;
}

void report(std::string_view subject, double ratio, Target target, std::string_view note) {
  const bool missed =
      ratio > target.at_most.value_or(ratio) || ratio < target.at_least.value_or(ratio);
  const std::string goal = target.at_most    ? fmt::format("at most {}", *target.at_most)
                           : target.at_least ? fmt::format("at least {}", *target.at_least)
                                             : "";
  fmt::print("  {:44} {:6.2f}x  {:13} {:6}  {}\n", subject, ratio, goal, missed ? "MISSED" : "",
             note);
  std::fflush(stdout);
}

}  // namespace coopref::bench

int main(int argc, char** argv) try {
  return coopref::bench::run_matching(argc > 1 ? argv[1] : "");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 5;
}
