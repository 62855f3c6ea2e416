// A device behind a worker process, which is replaced whenever it dies or hangs.
#pragma once

#include <chrono>

#include "device_runners/backtrace.h"
#include "device_runners/runner.h"

namespace coopref {

enum class Phase : std::uint8_t { compile, run };
constexpr auto names(Phase) { return name_list("compile", "run"); }

struct Outcome {
  enum class Status : std::uint8_t { done, unsupported, crash, timeout };

  Status status = Status::done;
  Phase phase = Phase::run;  // in which it ended
  std::string message;
  Buffers buffers;
  Backtrace backtrace;  // of a crash by a signal
  std::string site;     // what tells a crash from others, if anything does
};

class Device {
 public:
  using Seconds = std::chrono::duration<double>;

  /// `command` starts a program that calls `serve`. `timeout` holds for each phase.
  /// Throws Unsupported if there is no such device, and Error if it fails to open.
  Device(std::vector<std::string> command, Seconds timeout);
  Device(Device&&) noexcept;
  ~Device();

  const DeviceInfo& info() const { return info_; }

  /// After a timeout it tries once more, with four times the limit; so it does after SIGKILL, which
  /// the kernel may have sent for another process's sake. With `compiled`, the kernel is that of
  /// the last call. Throws MachineFailure and InvalidKernel, which are no verdicts on the device.
  Outcome execute(const Kernel& kernel, const Buffers& inputs, bool compiled = false);

  /// The time spent waiting for the driver's compiler so far.
  Seconds compile_time() const { return compile_time_; }

 private:
  class Worker;

  DeviceInfo start();
  void restart();
  Outcome attempt(const Kernel& kernel, const Buffers& inputs, Phase first, Seconds limit);

  std::vector<std::string> command_;
  Seconds timeout_, compile_time_{};
  DeviceInfo info_;
  std::unique_ptr<Worker> worker_;
  bool was_killed_ = false;  // the last worker that was lost
};

}  // namespace coopref
