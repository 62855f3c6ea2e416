// A case on disk, with what a device made of it, if one has run it.
#pragma once

#include <filesystem>

#include "conformance/features.h"
#include "conformance/judge.h"

namespace coopref {

struct RecordedResult {
  Api api;
  std::string device, driver;
  std::string profile;  // empty if the device had none
  Verdict verdict;
  std::string detail;
  Features signature;  // of a finding: what a case must have to count as the same one
  Buffers outputs;     // empty unless the device got that far
};

struct CaseFile {
  Case test;
  std::string origin;  // how it was made
  std::string note;    // for people
  std::optional<RecordedResult> result;
};

CaseFile load_case(const std::filesystem::path& path);
void save_case(const std::filesystem::path& path, const CaseFile& file);

/// The path itself, or else the .json files in that folder and below it, in order.
std::vector<std::filesystem::path> case_paths(const std::filesystem::path& path);

/// Whether a reduced finding is a known one: the same kind of failure on the same kind of device,
/// with all the features of the known signature.
bool is_same_finding(const RecordedResult& found, const RecordedResult& known);

}  // namespace coopref
