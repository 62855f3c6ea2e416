// A case on disk, with what a device made of it, if one has run it.
#pragma once

#include <filesystem>

#include "conformance/features.h"
#include "conformance/judge.h"

namespace coopref {

/// What a finding comes to, once it has been read against the specifications.
enum class FindingKind : std::uint8_t {
  non_conformant,  // it breaks a clause
  gap,             // the specifications are silent or unclear
  slow,            // right, but only after a long time
};
constexpr auto names(FindingKind) { return name_list("non-conformant", "gap", "slow"); }

struct RecordedResult {
  Api api;
  std::string device, driver;
  Dialect dialect;
  std::string profile;  // empty if the device had none
  Verdict verdict;
  std::string detail;
  Features signature;  // of a finding: what a case must have to count as the same one
  std::string group;   // of a reduced finding
  Buffers outputs;     // empty unless the device got that far
  std::optional<FindingKind> kind;
  std::string clause;    // the one that is broken, or for a gap the one that comes nearest
  Backtrace backtrace;   // of a crash
  std::string compiler;  // the outside one that its shader went through
};

/// The profile that it was judged by, if there was one.
std::optional<Profile> profile_of(const RecordedResult& result);

struct CaseFile {
  Case test;
  std::string origin;  // how it was made
  std::string note;    // for people
  std::optional<RecordedResult> result;
};

/// `source` names the text in errors.
CaseFile parse_case(std::string_view text, const std::string& source);
std::string case_text(const CaseFile& file);

CaseFile load_case(const std::filesystem::path& path);
void save_case(const std::filesystem::path& path, const CaseFile& file);

/// The path itself, or else the .json files in that folder and below it, in order. It passes over
/// hidden files and folders.
std::vector<std::filesystem::path> case_paths(const std::filesystem::path& path);

/// The kernel that the case's device got. For another API, or a case that no device has run, it is
/// that for a Hopper GPU, without float controls.
Kernel lower(const CaseFile& file, Api api);

/// That kernel's source as far as it is the case's own, and so without CUDA's prelude.
std::string own_source(const CaseFile& file, Api api);

/// The command that runs a case's file on a device again.
std::string replay_command(const std::filesystem::path& path, const DeviceId& device,
                           const std::vector<std::string>& flags, bool strict);

}  // namespace coopref
