// Runs a function as a program of its own on the emulated GPU, as `emulate --print-env` sets it up.
#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include "drivers/common/emulation.h"
#include "tests/support/scale.h"
#include "tests/vulkan/host.h"

#define REQUIRE(condition) coopref::test::require(condition, #condition)

namespace coopref::test {

constexpr VkPipelineStageFlags compute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                               transfer = VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags shader_read = VK_ACCESS_SHADER_READ_BIT,
                        shader_write = VK_ACCESS_SHADER_WRITE_BIT;

inline drivers::Settings hopper() { return {.profile = "sm90-vulkan"}; }

/// The validation layer vouches for the program, and shows that it works on top of the driver.
[[noreturn]] inline void run_program(const std::function<void()>& program,
                                     const drivers::Settings& settings, bool validate) {
  for (const auto& [name, value] : drivers::environment_for(settings, COOPREF_BUILD_DIR))
    value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
  if (validate && scaled(10) == 10)  // the layer is not built for the sanitizers
    setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation", 1);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  program();
  std::exit(0);
}

inline void expect_silence(const std::function<void()>& program,
                           const drivers::Settings& settings = hopper()) {
  EXPECT_EXIT(run_program(program, settings, true), testing::ExitedWithCode(0), testing::Eq(""));
}

inline void expect_exit(int code, const std::string& pattern, const std::function<void()>& program,
                        const drivers::Settings& settings = hopper()) {
  EXPECT_EXIT(run_program(program, settings, false), testing::ExitedWithCode(code), pattern);
}

/// The program has one breach unless it is mended, and then nothing is said of it.
inline void expect_twins(const std::string& pattern,
                         const std::function<void(bool mended)>& program) {
  expect_exit(3, pattern, [&] { program(false); });
  expect_silence([&] { program(true); });
}

}  // namespace coopref::test
