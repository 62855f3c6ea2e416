// `./dev bench [NAME]` runs the benchmarks whose names hold NAME. They print ratios beside their
// targets and never fail: time is no matter for tests.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

namespace coopref::bench {

/// Define one at namespace scope to add it.
struct Benchmark {
  Benchmark(std::string_view name, std::string_view heading, void (*run)());
};

enum class Clock {
  thread,  // CPU time of the calling thread, which other processes disturb least
  wall,
};

/// Seconds that the fastest of several runs takes.
double best_time(const std::function<void()>& work, int runs = 5, Clock clock = Clock::thread);

/// Seconds that Eigen takes for one 1024 x 1024 x 1024 f32 product on one thread.
double eigen_time();

struct Target {
  std::optional<double> at_most, at_least;
};

void report(std::string_view subject, double ratio, Target target = {}, std::string_view note = "");

}  // namespace coopref::bench
