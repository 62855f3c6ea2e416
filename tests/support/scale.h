#pragma once

namespace coopref {

/// A number of cases: fewer under the sanitizers, whose unoptimised build is that much slower.
constexpr int scaled(int count) {
#ifdef _GLIBCXX_ASSERTIONS
  return count / 10;
#else
  return count;
#endif
}

}  // namespace coopref
