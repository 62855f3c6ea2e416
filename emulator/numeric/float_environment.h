#pragma once

#include <cfenv>

namespace coopref {

/// While it lives, the thread rounds to nearest even, keeps subnormals and traps nothing, whatever
/// the caller had set. The caller's modes and flags then come back. Only the outermost one costs.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    if (depth++ > 0) return;
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() {
    if (--depth == 0) std::fesetenv(&callers_);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

 private:
  static inline thread_local int depth = 0;
  std::fenv_t callers_{};
};

/// For use inside a DefaultFloatEnvironment.
struct RoundTowardZero {
  RoundTowardZero() { std::fesetround(FE_TOWARDZERO); }
  ~RoundTowardZero() { std::fesetround(FE_TONEAREST); }
  RoundTowardZero(const RoundTowardZero&) = delete;
  RoundTowardZero& operator=(const RoundTowardZero&) = delete;
};

}  // namespace coopref
