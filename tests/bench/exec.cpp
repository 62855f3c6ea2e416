#include <cmath>
#include <cstdlib>
#include <ctime>
#include <random>

#include "device_runners/runner.h"
#include "emulator/spirv/executable.h"
#include "emulator/spirv/glsl.h"
#include "emulator/support/files.h"
#include "tests/bench/bench.h"

namespace coopref::bench {
namespace {

constexpr int shader_runs = 9;

struct Workload {
  std::string name;
  std::vector<std::uint32_t> spirv;
  Dispatch dispatch;
  double without_checks, with_checks;  // the targets
};

Bytes random_matrix(std::uint32_t size, std::uint32_t seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  Bytes bytes(2 * size * size);
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    write_bits(&bytes[at], 2, from_double(Type::f16, normal(random)));
  }
  return bytes;
}

Workload tiled_product() {
  constexpr std::uint32_t size = 512, tile = 32;
  Bytes sizes(8);
  write_bits(sizes.data(), 8, Bits{size} << 32 | size);
  return {"tiled_gemm",
          load_shader(COOPREF_EXAMPLES_DIR "/tiled_gemm.comp"),
          {.groups = {size / tile, size / tile, 1},
           .buffers = {{{{0, 0}}, random_matrix(size, 1)},
                       {{{0, 1}}, random_matrix(size, 2)},
                       {{{0, 2}}, Bytes(4 * size * size)}},
           .push_bytes = sizes},
          1,
          1.5};
}

/// A shader without matrices. `entry` may put code around its `main`, which is then called `work`.
Workload scalar_shader(const std::string& name, std::uint32_t groups,
                       const std::string& entry = "") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same words each time
  Bytes words(4 * (4096 + 2048 * 512));
  std::ranges::generate(words, random);
  const std::string source =
      read_file(COOPREF_EXAMPLES_DIR "/../tests/bench/shaders/" + name + ".comp");
  return {name,
          entry.empty()
              ? spirv::compile_glsl(source)
              : spirv::compile_glsl(source + "#undef main\n" + entry, {.defines = {"main=work"}}),
          {.groups = {groups, 1, 1}, .buffers = {{{{0, 0}}, words}, {{{0, 1}}, Bytes(4 * 65536)}}},
          3,
          8};
}

/// Of a dispatch, without lowering. Lavapipe's compilation is not timed either.
double executor_time(const Workload& workload, bool checks, std::uint32_t threads, Clock clock) {
  Dispatch dispatch = workload.dispatch;
  dispatch.checks = checks;
  dispatch.threads = threads;
  const spirv::Module module(workload.spirv);
  const Profile profile = load_profile("sm90-vulkan");
  const spirv::Pipeline pipeline(module, profile, dispatch);
  std::vector<std::span<std::uint8_t>> bytes;
  bytes.reserve(dispatch.buffers.size());
  for (ShaderBuffer& buffer : dispatch.buffers) bytes.emplace_back(buffer.bytes);
  return best_time([&] { spirv::run(spirv::Executable(pipeline, dispatch), bytes); }, 1, clock);
}

/// It runs on a thread of its own, so this is the CPU time of the process. The runner also copies
/// the buffers, so the time of an empty shader on the same buffers is taken off.
double lavapipe_time(Runner& runner, const Workload& workload) {
  const std::uint32_t lanes = runner.info().capabilities.subgroup_sizes.front();
  Bytes local_size(4);
  write_bits(local_size.data(), 4, lanes);
  Kernel kernel{.specialization = {{0, local_size}},
                .push_constants = workload.dispatch.push_bytes,
                .subgroup_size = lanes};
  Buffers buffers;
  for (std::uint32_t i = 0; i < workload.dispatch.buffers.size(); ++i) {
    kernel.bindings.push_back({0, i, i});
    buffers.push_back(workload.dispatch.buffers[i].bytes);
  }
  const auto time_of = [&](const std::vector<std::uint32_t>& spirv,
                           std::array<std::uint32_t, 3> groups) {
    kernel.spirv = spirv;
    kernel.workgroups = groups;
    runner.compile(kernel);
    double best = HUGE_VAL;
    for (int run = 0; run < 2; ++run) {  // the first may still compile
      const std::clock_t start = std::clock();
      runner.run(buffers);
      best = std::min(best, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    }
    return best;
  };
  return time_of(workload.spirv, workload.dispatch.groups) -
         time_of(spirv::compile_glsl("#version 460\nlayout(local_size_x = 32) in; void main() {}"),
                 {1, 1, 1});
}

std::unique_ptr<Runner> open_lavapipe() try {
  setenv("LP_NUM_THREADS", "1", 1);
  setenv("VK_LOADER_DRIVERS_SELECT", "lvp*", 1);
  auto runner = open_runner({.device = {Api::vulkan}});
  return runner->info().name.find("llvmpipe") == std::string::npos ? nullptr : std::move(runner);
} catch (const Unsupported&) {
  return nullptr;
}

void against_lavapipe() {
  const auto lavapipe = open_lavapipe();
  if (!lavapipe) return fmt::print("  lavapipe is not installed\n");
  for (const Workload& workload : {scalar_shader("hash", 256), scalar_shader("quantised", 2048),
                                   scalar_shader("tiles", 256), tiled_product()}) {
    // They take turns, so that a machine whose speed drifts treats both alike.
    double baseline = HUGE_VAL, times[] = {HUGE_VAL, HUGE_VAL};
    for (int run = 0; run < shader_runs; ++run) {
      baseline = std::min(baseline, lavapipe_time(*lavapipe, workload));
      for (const bool checks : {false, true})
        times[checks] = std::min(times[checks], executor_time(workload, checks, 1, Clock::thread));
    }
    for (const bool checks : {false, true}) {
      const double time = times[checks];
      report(fmt::format("{} {} checks", workload.name, checks ? "with" : "without"),
             time / baseline, {.at_most = checks ? workload.with_checks : workload.without_checks},
             fmt::format("{:.1f} ms against {:.1f} ms", 1e3 * time, 1e3 * baseline));
    }
  }
}

void on_two_threads() {
  const auto with_counter = [](const std::string& name, const std::string& body) {
    Workload workload = scalar_shader(
        "tiles", 256,
        "layout(binding = 2) buffer Counter { uint count, tickets[]; }; void main() {" + body +
            "}");
    workload.name = "tiles, " + name;
    workload.dispatch.buffers.push_back({{{0, 2}}, Bytes(4 + 4 * 256)});
    return workload;
  };
  const std::string ticket =
      "if (gl_LocalInvocationIndex == 0) tickets[gl_WorkGroupID.x] = atomicAdd(count, 1);";
  for (const Workload& workload :
       {scalar_shader("hash", 256), scalar_shader("tiles", 256), tiled_product(),
        with_counter("each counts", "work(); atomicAdd(count, 1);"),
        with_counter("ticket first", ticket + "work();"),
        with_counter("ticket last", "work();" + ticket)}) {
    double one = HUGE_VAL, two = HUGE_VAL;
    for (int run = 0; run < 2 * shader_runs; ++run) {
      one = std::min(one, executor_time(workload, true, 1, Clock::wall));
      two = std::min(two, executor_time(workload, true, 2, Clock::wall));
    }
    report(workload.name, one / two, {.at_least = 1.8});
  }
}

void small_dispatch() {
  Bytes bytes(512 * mebibyte, 1), copy = bytes;
  const double copying = best_time([&] { std::ranges::copy(bytes, copy.begin()); }, 3);
  const spirv::Module module(spirv::compile_glsl(R"(#version 460
    layout(local_size_x = 256) in;
    layout(binding = 0) buffer Words { uint words[]; };
    void main() { words[100000000 + gl_LocalInvocationIndex] += 1; })"));
  const Profile profile = load_profile("sm90-vulkan");
  const Dispatch dispatch{.buffers = {{{{0, 0}}}}};
  const spirv::Pipeline pipeline(module, profile, dispatch);
  const std::span<std::uint8_t> in_place[] = {bytes};
  const double time =
      best_time([&] { spirv::run(spirv::Executable(pipeline, dispatch), in_place); }, shader_runs);
  report("with checks", 1000 * time / copying, {.at_most = 1},
         fmt::format("{:.0f} us against {:.0f} ms", 1e6 * time, 1e3 * copying));
}

const Benchmark shader_benchmarks[] = {
    {"exec-lavapipe", "time of a shader over lavapipe's, one thread", against_lavapipe},
    {"exec-threads", "rate on two threads, with checks, over the rate on one", on_two_threads},
    {"exec-dispatch", "time to touch 1 KiB of 512 MiB, in thousandths of the time to copy them",
     small_dispatch},
};

}  // namespace
}  // namespace coopref::bench
