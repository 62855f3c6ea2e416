#include <cmath>
#include <cstdlib>
#include <ctime>
#include <random>

#include "device_runners/runner.h"
#include "emulator/spirv/executable.h"
#include "tests/bench/bench.h"

namespace coopref::bench {
namespace {

constexpr std::uint32_t gemm_size = 512, gemm_tile = 32;

Bytes random_matrix(std::uint32_t seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  Bytes bytes(2 * gemm_size * gemm_size);
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    write_bits(&bytes[at], 2, from_double(Type::f16, normal(random)));
  }
  return bytes;
}

const std::vector<std::uint32_t>& shader() {
  static const auto words = load_shader(COOPREF_EXAMPLES_DIR "/tiled_gemm.comp");
  return words;
}

Dispatch product() {
  return {.profile = "sm90-vulkan",
          .groups = {gemm_size / gemm_tile, gemm_size / gemm_tile, 1},
          .buffers = {{{{0, 0}}, random_matrix(1)},
                      {{{0, 1}}, random_matrix(2)},
                      {{{0, 2}}, Bytes(4 * gemm_size * gemm_size)}},
          .push_values = {{"N", std::to_string(gemm_size)}, {"K", std::to_string(gemm_size)}},
          .threads = 1};
}

/// Lowering is timed too, although lavapipe's compilation is not.
double executor_time(const Dispatch& dispatch, Clock clock = Clock::thread) {
  const spirv::Module module(shader());
  const Profile profile = load_profile(dispatch.profile);
  return best_time([&] { spirv::run(spirv::Executable(module, profile, dispatch)); }, 9, clock);
}

/// It runs on a thread of its own, so this is the CPU time of the process.
std::optional<double> lavapipe_time(const Dispatch& dispatch) try {
  setenv("LP_NUM_THREADS", "1", 1);
  setenv("VK_LOADER_DRIVERS_SELECT", "lvp*", 1);
  const auto runner = open_runner({.device = {Api::vulkan}});
  if (runner->info().name.find("llvmpipe") == std::string::npos) return std::nullopt;
  const auto word = [](std::uint32_t value) {
    Bytes bytes(4);
    write_bits(bytes.data(), 4, value);
    return bytes;
  };
  const std::uint32_t lanes = runner->info().capabilities.subgroup_sizes.front();
  Kernel kernel{.spirv = shader(),
                .specialization = {{0, word(lanes)}},
                .push_constants = Bytes(8),
                .workgroups = dispatch.groups,
                .subgroup_size = lanes};
  write_bits(kernel.push_constants.data(), 8, Bits{gemm_size} << 32 | gemm_size);
  Buffers buffers;
  for (std::uint32_t i = 0; i < 3; ++i) {
    kernel.bindings.push_back({0, i, i});
    buffers.push_back(dispatch.buffers[i].bytes);
  }
  runner->compile(kernel);
  double best = HUGE_VAL;
  for (int run = 0; run < 9; ++run) {
    const std::clock_t start = std::clock();
    runner->run(buffers);
    best = std::min(best, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  return best;
} catch (const Unsupported&) {
  return std::nullopt;
}

void against_lavapipe() {
  Dispatch dispatch = product();
  const auto baseline = lavapipe_time(dispatch);
  if (!baseline) return fmt::print("  lavapipe is not installed\n");
  for (const bool checks : {false, true}) {
    dispatch.checks = checks;
    const double time = executor_time(dispatch);
    report(checks ? "with checks" : "without checks", time / *baseline, {.at_most = checks ? 4 : 1},
           fmt::format("{:.0f} ms against {:.0f} ms", 1e3 * time, 1e3 * *baseline));
  }
}

void executor_threads() {
  Dispatch dispatch = product();
  const double alone = executor_time(dispatch, Clock::wall);
  dispatch.threads = 2;
  report("two threads", alone / executor_time(dispatch, Clock::wall));
}

const Benchmark of_shaders[] = {
    {"exec-lavapipe", "time of examples/tiled_gemm.comp at 512^3 over lavapipe's, one thread",
     against_lavapipe},
    {"exec-threads", "rate of the same, with checks, over its rate on one thread",
     executor_threads},
};

}  // namespace
}  // namespace coopref::bench
