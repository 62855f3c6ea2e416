// Chooses the GPU that cooperative matrices stand for. See docs/reference/cpp.md.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "coopref/error.h"

namespace coopref::core {

struct Machine;

/// While it lives, the calling thread's matrices use this machine.
class Running {
 public:
  explicit Running(std::shared_ptr<const Machine> machine);
  Running(const Running&) = delete;
  ~Running();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace coopref::core

namespace coopref::inline v1 {

/// The launch that an Emulator stands for, and what it lets pass.
struct EmulatorOptions {
  std::uint32_t subgroups = 1;                   // in a workgroup
  std::optional<std::uint32_t> subgroup_size{};  // the profile's first if absent
  std::vector<std::string> allowed{};            // rules whose breach does not throw
  std::optional<std::uint64_t> shuffle_lanes{};  // a seed that scrambles every lane layout
};

/// A GPU as a profile describes it. It never changes, so threads may share it.
class Emulator {
 public:
  /// Takes the name of a built-in profile, or the path of a file.
  explicit Emulator(const std::string& profile, const EmulatorOptions& options = {});

  /// Calls `kernel` once, on this thread, and returns its result. Each operation on a matrix in it
  /// stands for the whole scope. Runs may nest, and matrices may pass from one to another.
  template <class Kernel>
  auto run(Kernel&& kernel) const {
    const core::Running running(machine_);
    return std::forward<Kernel>(kernel)();
  }

 private:
  std::shared_ptr<const core::Machine> machine_;
};

}  // namespace coopref::inline v1
