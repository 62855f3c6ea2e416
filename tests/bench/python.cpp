#include <random>

#include <reproc++/drain.hpp>
#include <reproc++/run.hpp>

#include "coopref/gemm.h"
#include "tests/bench/bench.h"

namespace coopref::bench {
namespace {

constexpr auto script = R"(
import time, timeit, numpy, coopref
a, b = numpy.random.default_rng(1).normal(size=(2, 1024, 1024)).astype(numpy.float16)
work = lambda: coopref.gemm(a, b, profile="sm90", threads=1)
print(min(timeit.repeat(work, timer=time.thread_time, repeat=10, number=1)))
)";

double python_time() {
  reproc::options options;
  options.working_directory = COOPREF_PYTHON_DIR;
  options.redirect.err.type = reproc::redirect::parent;
  std::string seconds;
  const std::vector<std::string> command{COOPREF_PYTHON_COMMAND, "-c", script};
  if (reproc::run(command, options, reproc::sink::string(seconds), reproc::sink::null).first != 0) {
    throw Error("Python failed");
  }
  return std::stod(seconds);
}

void compare() {
  constexpr std::size_t size = 1024;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same values each time
  std::normal_distribution<float> normal;
  std::vector<f16> a(size * size), b(size * size);
  for (auto* operand : {&a, &b}) {
    for (f16& x : *operand) x = normal(random);
  }
  const double native = best_time(
      [&] { gemm<float>({.profile = "sm90", .threads = 1}, {a, size, size}, {b, size, size}); },
      10);
  report("sm90 f16,f16,f32", python_time() / native, {.at_most = 1.1});
}

const Benchmark python("python", "time of Python's gemm over C++'s, at 1024^3 on one thread",
                       compare);

}  // namespace
}  // namespace coopref::bench
