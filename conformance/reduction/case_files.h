// Reduces the case of a file, for a device or for a user's test of what is interesting.
#pragma once

#include "conformance/target.h"

namespace coopref {

/// Gets each smaller case on the way, so that a reduction which is stopped loses nothing.
using KeepStep = std::function<void(const CaseFile&)>;

/// The smallest case that fails on the target alike, with its result. Nothing if this one passes.
std::optional<CaseFile> reduce_on_target(CaseFile file, Target& target, Device::Seconds budget,
                                         const KeepStep& keep);

/// The smallest case for which the shell command exits with 0. The command names the case as
/// {case}, {glsl}, {spirv} or {cuda}.
CaseFile reduce_by_test(CaseFile file, const std::string& test_command, const Profile& profile,
                        Device::Seconds budget, const KeepStep& keep);

}  // namespace coopref
