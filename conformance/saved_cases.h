// Judges a saved case again: alone, against the outputs in its file, or as a finding on a device.
#pragma once

#include "conformance/target.h"

namespace coopref {

/// With no device to compare, what is left to judge is whether the case is defined, and with
/// shuffled lanes whether it depends on the layout.
Judgement judge_alone(const Case& test, const Profile& profile, Options options);

/// Whether the file holds a device's outputs, or else its crash or timeout.
bool has_recording(const CaseFile& file);
/// Compares that recording with the emulator.
Judgement judge_recording(const CaseFile& file, const std::optional<Profile>& profile);

/// Whether a run on the target is like the one that made the finding, so that a pass shows it to
/// be fixed.
bool is_retrial(const Target& target, const RecordedResult& finding);

/// A campaign saves two files for a finding. For either, this gives that of the reduced case.
std::filesystem::path finding_of(const std::filesystem::path& file);

}  // namespace coopref
