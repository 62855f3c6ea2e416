// The emulated GPU of one process: its profile and settings, and where its findings go.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>

#include "drivers/common/suppressions.h"
#include "emulator/profiles/profile.h"

namespace coopref::drivers {

class JournalWriter;

/// Any thread may call it.
class Session {
 public:
  /// The one that the environment describes. It is never destroyed, since programs call drivers
  /// from their exit handlers. Throws InvalidInput, which the driver should print.
  static Session& get();

  explicit Session(Settings given);
  ~Session();

  /// Whether `report` would tell of it: it is neither allowed nor told already.
  bool is_news(const Finding& finding) const;
  void report(const Finding& finding);
  /// For a finding outside any dispatch. `kernel` may be empty.
  void report(Severity severity, HostRule rule, std::string kernel, std::string message) {
    report({severity, std::string(name_of(rule)), std::move(kernel), "", std::move(message)});
  }
  /// The program needs what coopref does not offer. The message says what, and what to do.
  void unsupported(std::string message, std::string kernel = "") {
    report({Severity::unsupported, "", std::move(kernel), "", std::move(message)});
  }
  /// Gives the dispatch's number.
  std::uint64_t count_dispatch();

  const Settings settings;
  const Profile profile;
  const Suppressions suppressions;

 private:
  static void set_exit_code(int status, void* session);

  std::unique_ptr<JournalWriter> journal_;
  std::atomic<std::uint64_t> dispatches_ = 0;
  mutable std::mutex mutex_;
  std::set<decltype(Finding().key())> told_;
  std::vector<Finding> printed_;
  int printed_by_ = 0;  // a process, since a fork inherits the rest
};

}  // namespace coopref::drivers
