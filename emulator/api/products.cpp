// `gemm` for C++ and Python, and the judgements behind their matchers.
#include "emulator/api/gemm_problem.h"
#include "emulator/api/host_matrix.h"
#include "emulator/explain/accuracy.h"
#include "emulator/explain/report.h"

namespace coopref::core {
namespace {

Summation summation_for(const GemmProblem& problem, const GemmOptions& options) {
  const Profile profile = load_profile(options.profile);
  try {
    return *gemm_form(profile, problem.request).summation;
  } catch (const Unsupported& error) {
    throw Unsupported(fmt::format("profile {}", error.what()));
  }
}

HostMatrix compute(const GemmProblem& problem, const Summation& summation) {
  HostMatrix d;
  d.type = *problem.settings.result_type;
  d.shape = problem.gemm.result_shape();
  d.bytes = problem.gemm.compute(summation, problem.settings);
  return d;
}

std::string explain(const GemmProblem& problem, const GemmOptions& options, const Observed& got) {
  SearchOptions search{
      .any_accumulator = !options.types, .may_be_tf32 = !options.types, .threads = options.threads};
  std::vector<std::string> names = builtin_profile_names();
  if (!options.profile.empty()) {
    std::erase(names, options.profile);
    names.insert(names.begin(), options.profile);
  }
  for (const std::string& name : names) search.profiles.push_back(load_profile(name));
  return explain_result(problem.gemm, got, search).text;
}

/// The problem whose result has the type of `got`.
GemmProblem pose_for(const HostMatrix& got, const GemmOptions& options, const HostMatrix& a,
                     const HostMatrix& b, const std::optional<HostMatrix>& c) {
  GemmProblem problem = pose_gemm(options, a, b, c, std::nullopt);
  problem.settings.result_type = result_type_of(got, problem.request.types);
  if (problem.settings.result_type) return problem;
  throw InvalidInput(
      fmt::format("got holds {}, which is no result of {}", got.type, problem.request.types));
}

}  // namespace

HostMatrix gemm(const GemmOptions& options, const HostMatrix& a, const HostMatrix& b,
                const std::optional<HostMatrix>& c, std::optional<Type> result) {
  const GemmProblem problem = pose_gemm(options, a, b, c, result);
  return compute(problem, summation_for(problem, options));
}

std::optional<std::string> bits_mismatch(const HostMatrix& got, const HostMatrix& expected) {
  view_as(expected.type, got, "got");
  return first_difference(got, expected, false);
}

std::optional<std::string> gemm_mismatch(const HostMatrix& got, const GemmOptions& options,
                                         const HostMatrix& a, const HostMatrix& b,
                                         const std::optional<HostMatrix>& c) {
  const GemmProblem problem = pose_for(got, options, a, b, c);
  const Summation summation = summation_for(problem, options);
  const HostMatrix expected = compute(problem, summation);
  auto text = first_difference(got, expected, !problem.gemm.fixes_nan(summation, problem.settings));
  if (text) *text += explain(problem, options, {expected.type, got.bytes});
  return text;
}

std::optional<std::string> bound_mismatch(const HostMatrix& got, const GemmOptions& options,
                                          const HostMatrix& a, const HostMatrix& b,
                                          const std::optional<HostMatrix>& c) {
  const GemmProblem problem = pose_for(got, options, a, b, c);
  check_result_shape(got, problem.gemm.result_shape());
  const Observed observed{*problem.settings.result_type, got.bytes};
  if (got.bytes.empty() || judge_accuracy(problem.gemm, observed, problem.settings).outside == 0)
    return std::nullopt;
  return fmt::format("It is outside the error bound of {}.\n{}", problem.request.types,
                     explain(problem, options, observed));
}

}  // namespace coopref::core
