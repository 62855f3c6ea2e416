#include "conformance/saved_cases.h"

#include "device_runners/emulated_name.h"

namespace coopref {

Judgement judge_alone(const Case& test, const Profile& profile, Options options) {
  Buffers outputs = interpret(test, profile, options).buffers();
  options.lane_shuffle.reset();
  const Expectation expected = interpret(test, profile, options);
  Judgement judgement = compare(test, expected, std::move(outputs));
  if (judgement.verdict == Verdict::pass && expected.portability.evidence == Evidence::assumed) {
    judgement.detail =
        fmt::format("profile {} only assumes {}", profile.name, expected.portability.subject);
  }
  return judgement;
}

bool has_recording(const CaseFile& file) {
  return file.result &&
         (!file.result->outputs.empty() || is_crash_or_timeout(file.result->verdict));
}

Judgement judge_recording(const CaseFile& file, const std::optional<Profile>& profile) {
  const RecordedResult& result = file.result.value();
  try {
    const Expectation expected = expect(file.test, profile);
    if (!result.outputs.empty()) return compare(file.test, expected, result.outputs);
    // With nothing to compare, a crash or a timeout stands as it was recorded.
    return {.verdict = result.verdict,
            .portable = expected.portability.portable,
            .detail = result.detail,
            .backtrace = result.backtrace};
  } catch (const Unsupported& reason) {
    return {.verdict = Verdict::unsupported, .detail = reason.what()};
  }
}

bool is_retrial(const Target& target, const RecordedResult& finding) {
  if (finding.api != target.info().id.api) return false;
  if (has_emulated_name(finding.device) != has_emulated_name(target.info().name)) return false;
  const bool same_name = finding.device == target.info().name;
  std::error_code no_file;
  const bool same_profile =
      finding.profile == target.profile_name() ||
      std::filesystem::equivalent(finding.profile, target.profile_name(), no_file);
  // The executor's name holds the compiler's command, and a mended compiler may have another.
  if (is_executor(finding.api))
    return same_profile && (same_name || !target.info().compiler.empty());
  if (finding.verdict == Verdict::deviation) return same_profile;
  return same_name || (same_profile && target.profile());
}

std::filesystem::path finding_of(const std::filesystem::path& file) {
  const auto folder = file.parent_path();
  return (folder.filename() == "unreduced" ? folder.parent_path() : folder) / file.filename();
}

}  // namespace coopref
