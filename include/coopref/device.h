// Runs cases, the suite and shaders on a real device, as the commands `run`, `suite` and `exec` do.
// Link with coopref::conformance.
#pragma once

#include "coopref/shader.h"

namespace coopref {

/// Each but the last means what the flag of its name means.
struct DeviceOptions {
  std::string device = "vulkan";
  std::optional<std::string> profile{};
  std::optional<std::string> compiler{};
  double timeout = 30;  // in seconds
  bool validate = false;
  std::vector<std::string> command = {"coopref"};  // the words that start the command
};

/// How a device's outputs compare with the emulator's.
struct CaseResult {
  std::string verdict;  // "pass", "violation", "deviation", "crash", "timeout" or "unsupported"
  std::string detail;
};

/// A device whose driver lives in another process, and so cannot crash or hang this one. Opening it
/// makes this process ignore SIGPIPE. Copies share the device, and threads take turns on it.
class DeviceUnderTest {
 public:
  /// Throws Unsupported if there is no such device.
  explicit DeviceUnderTest(const DeviceOptions& options);

  /// One line with its name, its driver and its profile.
  std::string description() const;

  /// Takes the text of a case file.
  CaseResult run_case(const std::string& text) const;

  /// The names of the tests that this version of the suite has for the device.
  std::vector<std::string> suite(std::uint32_t version = 1) const;
  CaseResult run_test(const std::string& name) const;

  /// As coopref::run_shader, but the result has the buffers of a Vulkan device. The emulator runs
  /// first, by default with the device's profile, so undefined behaviour is thrown and never
  /// reaches the driver. A crash or a timeout is an Error.
  DispatchResult run_shader(const std::vector<std::uint32_t>& spirv,
                            const Dispatch& dispatch) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace coopref
