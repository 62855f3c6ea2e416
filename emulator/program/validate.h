#pragma once

#include "emulator/program/case.h"

namespace coopref {

inline constexpr std::uint32_t max_case_invocations = 1024;  // in a workgroup

/// Throws InvalidInput unless every name is declared, every type fits and every size is within
/// the limits. All else that takes a case relies on this.
void validate(const Case& test);

}  // namespace coopref
