// A finding as a short text to file with its reproducer.
#pragma once

#include "conformance/case_file.h"

namespace coopref {

/// In Markdown. `path` is that of the case's file, and `api` that of the reproducer.
std::string bug_report(const CaseFile& file, const std::filesystem::path& path,
                       const std::optional<Profile>& profile, Api api);

}  // namespace coopref
