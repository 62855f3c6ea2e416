#pragma once

#include <cfenv>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace coopref {

// On x86-64, <cfenv> also goes through the x87 unit, which takes as long as a small product. There
// these classes deal with the vector unit alone where they can.

/// While it lives, the thread rounds to nearest even, keeps subnormals and traps nothing, whatever
/// the caller had set. The caller's modes and flags then come back. Only the outermost one costs.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    if (depth++ > 0) return;
#if defined(__x86_64__)
    status_ = _mm_getcsr();
    replaced_ = (status_ & ~_MM_EXCEPT_MASK) != _MM_MASK_MASK || std::fegetround() != FE_TONEAREST;
    if (!replaced_) return;
#endif
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() {
    if (--depth > 0) return;
#if defined(__x86_64__)
    if (!replaced_) _mm_setcsr(status_);
#endif
    if (replaced_) std::fesetenv(&callers_);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

 private:
  static inline thread_local int depth = 0;
  std::fenv_t callers_{};
  [[maybe_unused]] unsigned status_ = 0;
  bool replaced_ = true;
};

/// For vector kernels, inside a DefaultFloatEnvironment.
template <int Mode>
struct DirectedRounding {
  static_assert(Mode == FE_TOWARDZERO || Mode == FE_DOWNWARD);
#if defined(__x86_64__)
  // The flags are left set, since an instruction that has to raise one is slow.
  DirectedRounding() {
    _mm_setcsr(_MM_MASK_MASK | _MM_EXCEPT_MASK |
               (Mode == FE_DOWNWARD ? _MM_ROUND_DOWN : _MM_ROUND_TOWARD_ZERO));
  }
  ~DirectedRounding() { _mm_setcsr(_MM_MASK_MASK | _MM_EXCEPT_MASK); }
#else
  DirectedRounding() { std::fesetround(Mode); }
  ~DirectedRounding() { std::fesetround(FE_TONEAREST); }
#endif
  DirectedRounding(const DirectedRounding&) = delete;
  DirectedRounding& operator=(const DirectedRounding&) = delete;
};

}  // namespace coopref
