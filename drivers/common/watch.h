// Turns what the machine finds in a kernel's dispatches into findings and captures.
#pragma once

#include <functional>
#include <optional>

#include "drivers/common/capture.h"
#include "drivers/common/session.h"
#include "emulator/simt/dispatch.h"

namespace coopref::drivers {

/// Lives as long as a pipeline or a function. Any thread may dispatch it.
class WatchedKernel {
 public:
  using Locate = std::function<std::string(simt::Site)>;

  /// `place` and `inner_place` give those members of a Finding. The rules in `warnings` are no
  /// breaches in this language.
  WatchedKernel(Session& session, std::string name, Locate place, std::set<Rule> warnings = {},
                Locate inner_place = {});

  std::string name() const;
  /// Vulkan names a pipeline after it is made.
  void rename(std::string name);

 private:
  friend class WatchedDispatch;

  Session& session_;
  Locate place_, inner_place_;
  std::set<Rule> warnings_;

  mutable std::mutex mutex_;
  std::string name_;
  std::set<Rule> allowed_;
  std::set<std::pair<Rule, simt::Site>> met_;  // which later dispatches need not report
};

/// One dispatch. A driver fills `capture` if there is one, runs the machine with a request that
/// `prepare` has seen, adds its own findings, and calls `finish`.
class WatchedDispatch {
 public:
  explicit WatchedDispatch(WatchedKernel& kernel);

  /// Sets the rules that are allowed, keep_going, max_steps and threads.
  void prepare(simt::Request& request) const;
  void report(Severity severity, std::string_view rule, std::string place, std::string message,
              std::string inner_place = "");
  /// Tells of all findings. After a breach that cannot go on it gives false: the device is lost.
  [[nodiscard]] bool finish(const simt::Findings& findings);

  const std::uint64_t number;
  const std::string kernel_name;
  /// Present if the dispatch may have to be saved. It needs the memory as it is before the run.
  std::optional<Capture> capture;

 private:
  bool is_named_for_capture() const;

  WatchedKernel& kernel_;
  std::vector<Finding> news_;
};

}  // namespace coopref::drivers
