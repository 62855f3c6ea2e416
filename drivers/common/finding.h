// What a driver has to say about a program.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>

#include "emulator/support/names.h"

namespace coopref::drivers {

/// The rules about a host's calls. Those about a kernel's instructions are in matrix/rule.h.
enum class HostRule : std::uint8_t {
  missing_barrier,
  feature_not_enabled,
  invalid_module,
  needless_layout,
  unknown_structure,
  no_dispatch,
};
constexpr auto names(HostRule) {
  return name_list("missing-barrier", "feature-not-enabled", "invalid-module", "needless-layout",
                   "unknown-structure", "no-dispatch");
}

enum class Severity : std::uint8_t {
  fatal,  // a breach after which the device is lost, and which nothing can allow
  breach,
  warning,  // fails only with --strict
  unsupported,
};
constexpr auto names(Severity) { return name_list("fatal", "breach", "warning", "unsupported"); }
constexpr bool can_be_suppressed(Severity severity) {
  return severity == Severity::breach || severity == Severity::warning;
}

struct Finding {
  Severity severity;
  std::string rule;     // empty for what is unsupported
  std::string kernel;   // by the program's own name for it; empty outside any
  std::string place;    // FILE:LINE, or else what tells an instruction from the others; or empty
  std::string message;  // without the rule and the kernel
  std::uint64_t dispatch = 0;  // counted from 1 in its process; 0 outside any
  std::string capture;         // the folder in which that dispatch was saved
  std::string inner_place;     // FILE:LINE in a function that is inlined at `place`; or empty

  /// Findings with the same key are told once.
  auto key() const {
    return std::tuple(rule, kernel, place, inner_place,
                      rule.empty() || kernel.empty() ? message : "");
  }
};

/// As it is printed, with a line break at the end.
std::string format_as(const Finding& finding);

}  // namespace coopref::drivers
