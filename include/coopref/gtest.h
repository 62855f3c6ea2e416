// GoogleTest matchers for a kernel's result: a row-major span or vector, an Eigen matrix or a
// HostMatrix. Link with GTest::gmock. See docs/guides/kernels.md.
#pragma once

#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <utility>

#include <gmock/gmock.h>

#include "coopref/gemm.h"

namespace coopref::core {

template <class Result>
HostMatrix host_matrix(const Result& result) {
  if constexpr (std::is_convertible_v<Result, HostMatrix>) {
    return result;
  } else {
    return {result, {std::span(result).size()}};
  }
}

struct ResultMatcher {
  using is_gtest_matcher = void;

  std::string description;
  std::function<std::optional<std::string>(const HostMatrix&)> mismatch;

  template <class Result>
  bool MatchAndExplain(const Result& result, std::ostream* out) const {
    const auto text = mismatch(host_matrix(result));
    if (text && out) *out << '\n' << *text;
    return !text;
  }
  void DescribeTo(std::ostream* out) const { *out << "is " << description; }
  void DescribeNegationTo(std::ostream* out) const { *out << "is not " << description; }
};

}  // namespace coopref::core

namespace coopref::inline v1 {

/// The result has the bits of `gemm`, rounded to its own type. A failure prints what
/// `coopref explain` would: which profile and order it does match, or the likely mistake.
inline auto MatchesGemm(const GemmOptions& options, const HostMatrix& a, const HostMatrix& b,
                        const std::optional<HostMatrix>& c = {}) {
  return core::ResultMatcher{
      "the product on " + options.profile + ", to the bit",
      [=](const HostMatrix& got) { return core::gemm_mismatch(got, options, a, b, c); }};
}

/// Rounding, in any order of summation, can account for the result. This needs no profile.
inline auto WithinGemmBound(const GemmOptions& options, const HostMatrix& a, const HostMatrix& b,
                            const std::optional<HostMatrix>& c = {}) {
  return core::ResultMatcher{
      "within the error bound of the exact product",
      [=](const HostMatrix& got) { return core::bound_mismatch(got, options, a, b, c); }};
}

/// The result has the bits of `expected`, even in its zeros and NaNs.
template <class Expected>
auto HasBitsOf(const Expected& expected) {
  return core::ResultMatcher{"the expected result, to the bit",
                             [copy = core::host_matrix(expected)](const HostMatrix& got) {
                               return core::bits_mismatch(got, copy);
                             }};
}

}  // namespace coopref::inline v1
