#include <iterator>
#include <map>
#include <random>
#include <sstream>

#include <fmt/format.h>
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

/// The numbers that Python prints.
std::vector<double> python_times(std::vector<std::string> command) {
  reproc::options options;
  options.env.extra = std::map<std::string, std::string>{{"PYTHONPATH", COOPREF_PYTHON_PATH}};
  options.redirect.err.type = reproc::redirect::parent;
  std::string seconds;
  command.insert(command.begin(), COOPREF_PYTHON_COMMAND);
  if (reproc::run(command, options, reproc::sink::string(seconds), reproc::sink::null).first != 0) {
    throw Error("Python failed");
  }
  std::istringstream words(seconds);
  return {std::istream_iterator<double>(words), {}};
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
  report("sm90 f16,f16,f32", python_times({"-c", script}).at(0) / native, {.at_most = 1.1});
}

void compare_triton() {
  const std::vector<double> times =
      python_times({"-W", "ignore", "-m", "tests.bench.triton_product"});
  const double gemm = times.at(0);
  report("without checks", times.at(1) / gemm, {.at_most = 2},
         fmt::format("gemm takes {:.2f} s", gemm));
  report("with checks", times.at(2) / gemm, {.at_most = 4});
  report("Triton's interpreter", times.at(3) / gemm, {}, "NumPy's sums, and no checks");
}

const Benchmark triton("ptx", "time of a Triton f16 product over gemm's, at 1024^3 on one thread",
                       compare_triton);

const Benchmark python("python", "time of Python's gemm over C++'s, at 1024^3 on one thread",
                       compare);

}  // namespace
}  // namespace coopref::bench
